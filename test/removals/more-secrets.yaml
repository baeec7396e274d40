- protection: a Secret cannot be printed
  edits:
    - file: src/base/secret.ts
      old: |-
        toString(): string {
            return MASK;
      new: |-
        toString(): string {
            return this.#value;
  test: test/guarantees/secrets.test.ts
  title: a Secret cannot be printed
- protection: a Secret cannot be inspected
  edits:
    - file: src/base/secret.ts
      old: |-
        custom")](): string {
            return MASK;
      new: |-
        custom")](): string {
            return this.#value;
  test: test/guarantees/secrets.test.ts
  title: a Secret cannot be printed
- protection: a key that the provider echoes does not enter the sandbox
  edits:
    - file: src/gateway/models/relay.ts
      old: redacting.push(bytes.toString("latin1"))
      new: bytes.toString("latin1")
  test: test/guarantees/gateway.test.ts
  title: only this turn's token opens the gateway
- protection: a sink cannot be constructed without the redactor
  edits:
    - file: src/events/event-log.ts
      old: "  redactor: Redactor;"
      new: "  redactor?: Redactor;"
  test: test/sinks.test.ts
  title: no sink can be constructed without the redactor
- protection: text that only looks like a key stays
  edits:
    - file: src/base/redactor.ts
      old: if (text.length < SECRET_LENGTH_MIN) return text;
      new: text = text.replace(/sk-live-\d+/g, "[redacted]");
  test: test/vault/redactor.test.ts
  title: text that only looks like a key stays

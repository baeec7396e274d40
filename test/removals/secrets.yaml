- protection: a provider's key is refused as a variable, by any name
  edits:
    - file: src/app/secrets/barred-variables.ts
      old: if (held) throw refusal(name, held.what);
      new: ""
  test: test/guarantees/sandbox.test.ts
  title: a provider's key cannot be passed in
- protection: Cursor gets its key only after an opt-in
  edits:
    - file: src/policy/model-rules.ts
      old: if (granted.source) return granted;
      new: return granted;
  test: test/policy/layers.test.ts
  title: cursor runs only where a layer with standing names it
- protection: a Secret cannot be serialised
  edits:
    - file: src/base/secret.ts
      old: |-
        toJSON(): string {
            return MASK;
      new: |-
        toJSON(): string {
            return this.#value;
  test: test/guarantees/secrets.test.ts
  title: a Secret cannot be printed
- protection: the event log is redacted
  edits:
    - file: src/events/event-log.ts
      old: redactRecord(this.redactor, unredacted)
      new: unredacted
  test: test/guarantees/secrets.test.ts
  title: a provider's key reaches no log
- protection: the audit trail is redacted
  edits:
    - file: src/audit/sanitise.ts
      old: redactRecord(redactor, unredacted)
      new: unredacted
  test: test/guarantees/secrets.test.ts
  title: an audit entry that comes from no event
- protection: logs and spans are redacted
  edits:
    - file: src/telemetry/fields.ts
      old: redactor.text(text).slice
      new: text.slice
  test: test/guarantees/server-telemetry.test.ts
  title: a secret that only one turn knows
- protection: errors are redacted
  edits:
    - file: src/cli/terminal.ts
      old: this.redactor.text(`${message}\n${remedy}`)
      new: '`${message}\n${remedy}`'
  test: test/guarantees/secrets.test.ts
  title: errors, stack traces and doctor are redacted
- protection: a secret that arrives with a single run is known
  edits:
    - file: src/app/secrets/variables.ts
      old: ", ...secretsIn(given)]"
      new: "]"
  test: test/guarantees/secrets.test.ts
  title: a granted secret is usable inside
- protection: a secret is found when it is URL-encoded or JSON-escaped
  edits:
    - file: src/base/redaction/spellings.ts
      old: |-
        JSON.stringify(value).slice(1, -1),
            encodeURIComponent(value.toWellFormed()),
      new: ""
    - file: src/base/redaction/trie.ts
      old: of readingsAt(text, position, mayBreak)
      new: of []
  test: test/vault/redactor.test.ts
  title: "a secret is masked: "
- protection: a secret is found in base64
  edits:
    - file: src/base/redaction/spellings.ts
      old: ...[0, 1, 2].flatMap((offset) => inBase64(bytes, offset)),
      new: ""
  test: test/guarantees/secrets.test.ts
  title: a provider's key reaches no log
- protection: a secret is found across the chunks of a stream
  edits:
    - file: src/base/redactor.ts
      old: if (isOpen && !isWhole) {
      new: if (false) {
  test: test/guarantees/secrets.test.ts
  title: a provider's key reaches no log
- protection: audit targets mask token=… and its kin
  edits:
    - file: src/audit/sanitise.ts
      old: maskCredentials(text)
      new: text
  test: test/guarantees/audit.test.ts
  title: every decision and outcome is recorded with its ids
- protection: state is readable by its owner only
  edits:
    - file: src/store/store.ts
      old: chmodSync(privateFolder(home), 0o700);
      new: ""
  test: test/guarantees/secrets.test.ts
  title: state is readable by its owner only
- protection: with transcripts off no conversation is kept
  edits:
    - file: src/events/event-log.ts
      old: "this.options.transcripts ? body : withoutTranscript(body)"
      new: body
  test: test/guarantees/secrets.test.ts
  title: with transcripts off no conversation text is kept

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
- protection: an agent has the gateway's token in place of the key
  edits:
    - file: src/runtimes/external/lodging.ts
      old: "token: this.gateway.token,"
      new: "token: process.env.FAKE_KEY,"
  test: test/guarantees/runtimes.test.ts
  title: the gateway's token in place of the key
- protection: Cursor gets only its own key
  edits:
    - file: src/runtimes/cursor/driver.ts
      old: "CURSOR_CONFIG_DIR: home"
      new: "CURSOR_CONFIG_DIR: home, OPENAI_API_KEY: process.env.OPENAI_API_KEY"
  test: test/runtimes/cursor.test.ts
  title: a turn gives each word once
- protection: with transcripts off a frame's values are not kept
  edits:
    - file: src/approvals/approver.ts
      old: "this.parts.asking.transcripts ? answer : { ...answer, values: undefined }"
      new: answer
  test: test/chat/frames.test.ts
  title: neither a frame nor its values are kept
- protection: with transcripts off a frame's values are not stored even for a moment
  edits:
    - file: src/approvals/hear.ts
      old: approval.id, keptOf(answer))
      new: approval.id, answer)
  test: test/chat/frames.test.ts
  title: neither a frame nor its values are kept

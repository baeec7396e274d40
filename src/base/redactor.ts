import type { Secret } from "./secret.ts";

/** Shorter values are placeholders such as "ollama", and masking them would mangle ordinary text. */
const SECRET_LENGTH_MIN = 8;
/** What guides to local servers tell people to set as their key. */
const PLACEHOLDER =
  /^(placeholder|lm-?studio|anything|whatever|changeme|localhost|(sk-)?(no|not|dummy)[-_](key|needed|required|used)(-required)?)$/i;

export interface RedactingStream {
  /** Returns the text that is now safe to pass on. */
  push(chunk: string): string;
  end(): string;
}

/** Removes known secrets from text on its way to a log, a file or the terminal. */
export class Redactor {
  readonly #spellings = new Map<string, string>();
  /** The same as they would stand in JSON, for one quick look at a whole value. */
  readonly #inJson: string[] = [];

  add(secret: Secret): void {
    const value = secret.reveal();
    if (value.length < SECRET_LENGTH_MIN || PLACEHOLDER.test(value)) return;
    const base64 = Buffer.from(value).toString("base64").replace(/=+$/, "");
    for (const spelling of [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1), base64]) {
      this.#spellings.set(spelling, String(secret));
      this.#inJson.push(JSON.stringify(spelling).slice(1, -1));
    }
  }

  text(text: string): string {
    let result = text;
    for (const [spelling, mask] of this.#spellings) result = result.replaceAll(spelling, mask);
    return result;
  }

  /** Redacts every string in a JSON value. */
  value<T>(value: T): T {
    if (this.#inJson.length === 0) return value;
    const json = JSON.stringify(value);
    if (!this.#inJson.some((spelling) => json.includes(spelling))) return value;
    const redactString = (_key: string, item: unknown) => (typeof item === "string" ? this.text(item) : item);
    return JSON.parse(JSON.stringify(value, redactString));
  }

  /** Redacts text that arrives in pieces, holding back any ending that could begin a secret. */
  stream(): RedactingStream {
    let held = "";
    return {
      push: (chunk) => {
        const text = this.text(held + chunk);
        const safeLength = text.length - this.#unfinishedLength(text);
        held = text.slice(safeLength);
        return text.slice(0, safeLength);
      },
      end: () => held,
    };
  }

  #unfinishedLength(text: string): number {
    let longest = 0;
    for (const spelling of this.#spellings.keys()) {
      for (let length = Math.min(spelling.length - 1, text.length); length > longest; length--) {
        if (text.endsWith(spelling.slice(0, length))) longest = length;
      }
    }
    return longest;
  }
}

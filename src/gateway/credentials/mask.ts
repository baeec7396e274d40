import { Finder } from "../../base/redaction/finder.ts";
import type { Secret } from "../../base/secret.ts";

const STAR = 0x2a;

/** What has come, and could be the start of a secret. */
interface Held {
  text: string;
  /** So many of its first bytes are the end of one that was found. */
  masked: number;
}

/**
 * Writes stars over secrets, in any spelling that the redactor knows. Unlike that, it takes bytes, and moves none:
 * a reply's length and the framing within it stay true.
 */
export class Mask {
  readonly #finder: Finder;

  constructor(secrets: readonly Secret[]) {
    const values = secrets.map((secret) => secret.reveal());
    this.#finder = new Finder(values, []);
  }

  /** For a part of a reply's head, where a character is a byte. */
  text(text: string): string {
    return this.#release({ text, masked: 0 }, true).toString("latin1");
  }

  /** If `chunks` fails, what was held back is dropped. */
  async *body(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const held = { text: "", masked: 0 };
    for await (const chunk of chunks) {
      held.text += chunk.toString("latin1");
      yield this.#release(held, false);
    }
    yield this.#release(held, true);
  }

  #release(held: Held, isWhole: boolean): Buffer {
    const bytes = Buffer.from(held.text, "latin1").fill(STAR, 0, held.masked);
    let settled = bytes.length;
    this.#finder.scan(held.text, 0, (start, { end, isOpen }) => {
      if (isOpen && !isWhole) {
        settled = start;
        return false;
      }
      bytes.fill(STAR, start, end);
      held.masked = Math.max(held.masked, end);
      return true;
    });
    held.text = held.text.slice(settled);
    held.masked = Math.max(0, held.masked - settled);
    return bytes.subarray(0, settled);
  }
}

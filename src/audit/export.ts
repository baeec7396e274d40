import { createHash } from "node:crypto";
import { bodyOf, CHAIN_START, checkpointAfter, KINDS, type Link, lineAfter, type Signer } from "./line.ts";

/** Counts and hashes the lines of an export, for the checkpoint that ends it. */
export class ExportDigest {
  readonly #hash = createHash("sha256");
  #lines = 0;

  /** Returns the line as it is written. */
  add(text: string): string {
    const line = `${text}\n`;
    this.#hash.update(line);
    this.#lines++;
    return line;
  }

  finish(): { lines: number; sha256: string } {
    return { lines: this.#lines, sha256: this.#hash.digest("hex") };
  }
}

/** The first line, numbered 0. With a session, it says that the export is partial. */
export function exportHeader(session: string | undefined): string {
  const body = bodyOf({ kind: KINDS.export, partial: session !== undefined, session });
  return lineAfter({ ...CHAIN_START, seq: -1 }, body).text;
}

/** The last line. It is never stored, so no checkpoint in the middle of a later export can pass for it. */
export function exportEnd(head: Link, digest: ExportDigest, signer: Signer): string {
  return checkpointAfter(head, signer, { export: digest.finish() }).text;
}

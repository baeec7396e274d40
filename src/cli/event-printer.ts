import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printableJson } from "../base/control-characters.ts";
import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import type { Output } from "./terminal.ts";

const CHUNK_BYTES = 256 * 1024;

/** Prints an event a line. What a slow reader has yet to take waits in a file with no name, and the run goes on. */
export class EventPrinter {
  #backlog: { file: number; emptied: Promise<void> } | undefined;

  constructor(
    private readonly out: Output,
    private readonly folder: string,
  ) {}

  print(event: unknown): void {
    if (!this.#backlog && this.out.unreadBytes > LIMITS.unreadEventBytes) {
      const path = join(this.folder, `events-${newId()}`);
      const file = openSync(path, "ax+", 0o600);
      unlinkSync(path);
      this.#backlog = { file, emptied: this.#empty(file) };
    }
    if (this.#backlog) writeFileSync(this.#backlog.file, `${printableJson(event)}\n`);
    else this.out.json(event);
  }

  async finish(): Promise<void> {
    await this.#backlog?.emptied;
  }

  async #empty(file: number): Promise<void> {
    for (let position = 0; ; ) {
      await this.out.drained();
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(file, chunk, 0, CHUNK_BYTES, position);
      if (length === 0) break;
      position += length;
      this.out.bytes(chunk.subarray(0, length));
    }
    this.#backlog = undefined;
    closeSync(file);
  }
}

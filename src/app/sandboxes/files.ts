import { dirname } from "node:path";
import { errorCode } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import type { Gate } from "../../gate/gate.ts";
import type { FileEntry } from "../../sandbox/protocol.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { readBytes } from "../../tools/text-file.ts";
import { problemOf, throughGate } from "./calls.ts";

const PART_BYTES = 1024 * 1024;

/** The files of one sandbox, as its commands see them. A relative path starts at its workspace. */
export class Files {
  constructor(
    private readonly gate: Gate,
    private readonly sandbox: Sandbox,
  ) {}

  /** It fails before its first part, if it is going to. */
  async read(path: string): Promise<AsyncIterable<Buffer>> {
    const { sandbox } = this;
    const first = await this.#reading("read_file", path, () => readBytes(sandbox, path, 0, PART_BYTES));
    async function* parts() {
      yield first.bytes;
      // A file under /proc reports no size, and is read until it ends.
      const isUnsized = first.size === 0 && first.bytes.length === PART_BYTES;
      for (let position = first.bytes.length; isUnsized || position < first.size; ) {
        if (isUnsized && position > LIMITS.sandboxUploadBytes)
          throw tooLarge("Read a part of it with a command.");
        const { bytes } = await readBytes(sandbox, path, position, PART_BYTES).catch((error) => {
          throw problemOf(error, path);
        });
        if (bytes.length === 0) return;
        position += bytes.length;
        yield bytes;
      }
    }
    return parts();
  }

  stat(path: string): Promise<FileEntry> {
    return this.#reading("read_file", path, () => this.sandbox.request("stat", { path }));
  }

  list(path: string, depth: number): Promise<FileEntry[]> {
    const most = LIMITS.sandboxEntries;
    return this.#reading("glob", path, async () => {
      const entries = await this.sandbox.request("entries", { path, depth, most });
      if (entries.length <= most) return entries;
      throw new Problem(
        "too_large",
        `${path} holds over ${most} entries.`,
        "List less deeply, or run a command.",
      );
    });
  }

  /** Makes missing folders. One that comes in several parts is written beside, so a broken upload loses nothing. */
  write(path: string, content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<FileEntry> {
    return this.#editing(path, "write", async () => {
      const parts = inParts(content);
      const [first, second] = [await parts.next(), await parts.next()];
      const base64 = first.value?.toString("base64") ?? "";
      if (second.done) await this.sandbox.request("write", { path, base64 });
      else await this.#writeBeside(path, base64, second.value, parts);
      return this.sandbox.request("stat", { path });
    });
  }

  /** Says whether it was missing. */
  async makeFolder(path: string): Promise<boolean> {
    const make = () => this.sandbox.request("makeFolder", { path });
    return (await this.#editing(path, "make folder", make)).created;
  }

  /** It is an edit of both paths, so it passes the gate once for each. */
  move(from: string, to: string): Promise<FileEntry> {
    return this.#editing(from, `move to ${to}`, async () => {
      try {
        return await this.#editing(to, `move from ${from}`, () => this.sandbox.request("move", { from, to }));
      } catch (error) {
        const isOfSource = error instanceof Problem && error.code === "not_found";
        throw isOfSource ? new Problem("not_found", `${from} does not exist.`, error.remedy) : error;
      }
    });
  }

  async remove(path: string): Promise<void> {
    await this.#editing(path, "remove", () => this.sandbox.request("remove", { path }));
  }

  async #writeBeside(to: string, first: string, second: Buffer, rest: AsyncIterable<Buffer>): Promise<void> {
    const path = `${dirname(to)}/.paddock-${newId()}.part`;
    const append = (part: Buffer) =>
      this.sandbox.request("append", { path, base64: part.toString("base64") });
    try {
      await this.sandbox.request("write", { path, base64: first });
      await append(second);
      for await (const part of rest) await append(part);
      await this.sandbox.request("move", { from: path, to, asContent: true });
    } catch (error) {
      await this.sandbox.request("remove", { path }).catch(() => {});
      if (errorCode(error) === "ECONNRESET") {
        throw new Problem("invalid_request", "The upload broke off.", "Send it again.");
      }
      throw error;
    }
  }

  #reading<T>(name: string, path: string, effect: () => Promise<T>): Promise<T> {
    return throughGate(this.gate, { name, effect: "reads", input: { path }, summary: path, path }, effect);
  }

  #editing<T>(path: string, change: string, effect: () => Promise<T>): Promise<T> {
    const call = {
      name: "write_file",
      effect: "edits",
      input: { path, change },
      summary: path,
      path,
    } as const;
    return throughGate(this.gate, call, effect, () => ({ summary: change }));
  }
}

function tooLarge(remedy: string): Problem {
  return new Problem("too_large", `The file is over ${formatBytes(LIMITS.sandboxUploadBytes)}.`, remedy);
}

async function* inParts(
  content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Buffer, undefined> {
  let pending: Uint8Array[] = [];
  let pendingBytes = 0;
  let total = 0;
  for await (const piece of content) {
    total += piece.length;
    if (total > LIMITS.sandboxUploadBytes) throw tooLarge("Send it in parts.");
    for (let start = 0; start < piece.length; start += PART_BYTES) {
      const slice = piece.subarray(start, start + PART_BYTES);
      pending.push(slice);
      pendingBytes += slice.length;
      if (pendingBytes < PART_BYTES) continue;
      yield Buffer.concat(pending);
      pending = [];
      pendingBytes = 0;
    }
  }
  if (pendingBytes > 0) yield Buffer.concat(pending);
}

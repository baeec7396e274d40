import { type ChildProcessByStdio, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { borrowedEnvironment } from "./borrowed.ts";

export type ObjectFormat = "sha1" | "sha256";
export type ObjectType = "commit" | "tree" | "blob";

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

/** Gives an object that must exist, and be of that type. */
export type ReadObject = (id: string, type: ObjectType) => Promise<Buffer>;

/** A repository's content cannot be used. The message ends a sentence. */
export class Unreadable extends Error {}

export function formatOf(id: string): ObjectFormat {
  return id.length === 64 ? "sha256" : "sha1";
}

export function objectId(format: ObjectFormat, type: string, content: Buffer): string {
  return createHash(format).update(`${type} ${content.length}\0`).update(content).digest("hex");
}

export function contentOf(object: GitObject | undefined, id: string, type: ObjectType): Buffer {
  if (object?.type !== type) throw new Unreadable(`the ${type} ${id} is missing`);
  return object.content;
}

/** One `git cat-file` on a borrowed repository, bounded in time and memory. Git does not check hashes, so this does. */
export class ObjectReader {
  readonly #child: ChildProcessByStdio<Writable, Readable, null>;
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #closed: Promise<unknown>;
  readonly #timer: NodeJS.Timeout;
  #unread: Buffer = Buffer.alloc(0);

  constructor(
    git: string,
    folder: string,
    private readonly objectBytesMax: number,
  ) {
    this.#child = spawn(git, ["cat-file", "--batch"], {
      cwd: folder,
      env: { ...borrowedEnvironment(folder, folder), GIT_ALLOC_LIMIT: String(objectBytesMax + 1) },
      stdio: ["pipe", "pipe", "ignore"],
      // So that Ctrl-C reaches Paddock alone.
      detached: true,
    });
    this.#closed = new Promise((resolve) => this.#child.on("exit", resolve).on("error", resolve));
    this.#child.stdin.on("error", () => {});
    this.#chunks = this.#child.stdout[Symbol.asyncIterator]();
    this.#timer = setTimeout(() => this.#child.kill("SIGKILL"), LIMITS.gitReadSeconds * 1000).unref();
  }

  /** `name` is an id, or a revision on one line. Wait for each answer before asking again. */
  async find(name: string): Promise<GitObject | undefined> {
    this.#child.stdin.write(`${name}\n`);
    while (!this.#unread.includes("\n")) await this.#fill(this.#unread.length + 1);
    const header = String(await this.#take(this.#unread.indexOf("\n") + 1));
    const [, id, type, size] = /^([0-9a-f]+) (\w+) (\d+)\n$/.exec(header) ?? [];
    if (!id || !type) return undefined;
    if (Number(size) > this.objectBytesMax) {
      throw new Unreadable(`the ${type} ${id} is over ${formatBytes(this.objectBytesMax)}`);
    }
    const content = (await this.#take(Number(size) + 1)).subarray(0, -1);
    if (objectId(formatOf(id), type, content) !== id) {
      throw new Unreadable(`the ${type} ${id} does not match its hash`);
    }
    return { id, type, content };
  }

  readonly read: ReadObject = async (id, type) => contentOf(await this.find(id), id, type);

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#child.kill("SIGKILL");
    this.#child.stdin.destroy();
    this.#child.stdout.destroy();
    await this.#closed;
  }

  async #take(length: number): Promise<Buffer> {
    await this.#fill(length);
    const taken = this.#unread.subarray(0, length);
    this.#unread = this.#unread.subarray(length);
    return taken;
  }

  async #fill(length: number): Promise<void> {
    const chunks = [this.#unread];
    for (let held = this.#unread.length; held < length; ) {
      const { done, value } = await this.#chunks.next();
      if (done)
        throw new Unreadable("git gave up on an object that is damaged, too large or too slow to read");
      chunks.push(value);
      held += value.length;
    }
    if (chunks.length > 1) this.#unread = Buffer.concat(chunks);
  }
}

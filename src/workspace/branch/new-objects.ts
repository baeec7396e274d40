import { createHash } from "node:crypto";
import { appendFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { type ObjectFormat, type ObjectType, objectId } from "../git/objects.ts";

const TYPE_CODES = { commit: 1, tree: 2, blob: 3 };
const PACK_VERSION = 2;

/** The objects of a branch, which Paddock makes itself from paths, content and text. */
export class NewObjects {
  readonly #objects = new Map<string, { type: ObjectType; load: () => Buffer }>();

  constructor(private readonly format: ObjectFormat) {}

  add(type: ObjectType, content: Buffer): string {
    const id = objectId(this.format, type, content);
    this.#objects.set(id, { type, load: () => content });
    return id;
  }

  /** It is read only when the pack is written, so that one file at a time is in memory. */
  addBlob(id: string, load: () => Buffer): void {
    this.#objects.set(id, { type: "blob", load });
  }

  async writePack(file: string): Promise<void> {
    const hash = createHash(this.format);
    const append = (bytes: Buffer) => {
      hash.update(bytes);
      appendFileSync(file, bytes);
    };
    const header = Buffer.from("PACK\0\0\0\0\0\0\0\0");
    header.writeUInt32BE(PACK_VERSION, 4);
    header.writeUInt32BE(this.#objects.size, 8);
    writeFileSync(file, "");
    append(header);
    for (const { type, load } of this.#objects.values()) {
      const content = load();
      append(Buffer.concat([entryHeader(type, content.length), await promisify(deflate)(content)]));
    }
    appendFileSync(file, hash.digest());
  }
}

/** The type and four bits of the size, and then seven bits to a byte. A set top bit means that more follow. */
function entryHeader(type: ObjectType, size: number): Buffer {
  const bytes = [(TYPE_CODES[type] << 4) | (size % 16)];
  for (let rest = Math.floor(size / 16); rest > 0; rest = Math.floor(rest / 128)) bytes.push(rest % 128);
  return Buffer.from(bytes.map((byte, index) => (index < bytes.length - 1 ? byte | 0x80 : byte)));
}

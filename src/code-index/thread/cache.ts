import { lstatSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { FileRecord } from "../facts/record.ts";

declare const PADDOCK_INDEX_ID: string;

const HEAD_BYTES = 64;

export interface Kept {
  /** Tells that a file is as it was, without reading it. */
  stamps: Map<string, string>;
  records: Map<string, FileRecord>;
}

/** It begins with the id of the code that wrote it and the checksum of the rest, so what passes needs no other check. */
function headOf(body: Buffer): Buffer {
  return Buffer.from(`${PADDOCK_INDEX_ID} ${crc32(body)}`.padEnd(HEAD_BYTES));
}

/** A cache that is missing, damaged or another version's is as good as an empty one. */
export function loadCache(file: string): Kept {
  try {
    // Reading a named pipe would block the thread past any timeout.
    const content = lstatSync(file).isFile() ? readFileSync(file) : Buffer.alloc(0);
    const body = content.subarray(HEAD_BYTES);
    if (content.subarray(0, HEAD_BYTES).equals(headOf(body))) return deserialize(body);
  } catch {}
  return { stamps: new Map(), records: new Map() };
}

/** If it cannot be written, the next process parses again. */
export function saveCache(file: string, kept: Kept): void {
  try {
    const body = serialize(kept);
    privateFolder(dirname(file));
    writeStateFile(file, Buffer.concat([headOf(body), body]), { durable: false });
  } catch {}
}

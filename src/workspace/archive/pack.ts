import { closeSync, fstatSync, readSync } from "node:fs";
import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import type { HeaderData } from "tar";
import { Problem } from "../../base/problem.ts";
import type { FileView, Seen } from "../file-view.ts";
import { encodeHeader, paddingAfter } from "./blocks.ts";
import { BLOCK_BYTES } from "./plain-tar.ts";

const PIECE_BYTES = 64 * 1024;

/** All that a view shows, as a tar.gz. Given the folder itself, tar would follow a link that is swapped in. */
export function packArchive(view: FileView, signal: AbortSignal): AsyncIterable<Buffer> {
  const source = Readable.from(pieces(view), { highWaterMark: 1, signal });
  return pipeline(source, createGzip(), () => {});
}

/** Small files go together, since each step of gzip is a trip to another thread. The event loop runs between. */
function* pieces(view: FileView): Generator<Buffer> {
  const waiting: Buffer[] = [];
  let size = 0;
  for (const chunk of packFolder(view, "")) {
    waiting.push(chunk);
    size += chunk.length;
    if (size < PIECE_BYTES) continue;
    yield Buffer.concat(waiting.splice(0));
    size = 0;
  }
  yield Buffer.concat([...waiting, Buffer.alloc(2 * BLOCK_BYTES)]);
}

function* packFolder(view: FileView, folder: string): Generator<Buffer> {
  for (const path of view.pathsIn(folder)) {
    const seen = view.find(path);
    if (seen?.type === "file") yield* packFile(view, seen);
    if (seen?.type === "link") yield headerOf(seen, { type: "SymbolicLink", linkpath: view.targetOf(seen) });
    if (seen?.type !== "folder") continue;
    yield headerOf(seen, { type: "Directory", path: `${path}/` });
    yield* packFolder(view, path);
  }
}

function* packFile(view: FileView, file: Seen): Generator<Buffer> {
  const descriptor = view.open(file);
  try {
    // The file may have been replaced since it was seen.
    const { size } = fstatSync(descriptor);
    yield headerOf(file, { type: "File", size });
    for (let sent = 0; sent < size; sent += PIECE_BYTES) {
      const chunk = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - sent));
      if (readSync(descriptor, chunk) < chunk.length) {
        throw new Problem("conflict", `${file.path} shrank while it was read.`, "Try again.");
      }
      yield chunk;
    }
    yield paddingAfter(size);
  } finally {
    closeSync(descriptor);
  }
}

function headerOf({ path, mode }: Seen, more: HeaderData): Buffer {
  return encodeHeader({ path, mode, mtime: new Date(), ...more });
}

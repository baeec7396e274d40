import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { Header, type HeaderData, Pax } from "tar";
import { Problem } from "../../base/problem.ts";
import type { FileView, Seen } from "../file-view.ts";
import { BLOCK_BYTES } from "./plain-tar.ts";

/** All that a view shows, as a tar.gz. Given the folder itself, tar would follow a link that is swapped in. */
export function packArchive(view: FileView, signal: AbortSignal): AsyncIterable<Buffer> {
  async function* blocks() {
    yield* packFolder(view, "", signal);
    yield Buffer.alloc(2 * BLOCK_BYTES);
  }
  return pipeline(Readable.from(blocks()), createGzip(), () => {});
}

async function* packFolder(view: FileView, folder: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  for (const path of view.pathsIn(folder)) {
    signal.throwIfAborted();
    const seen = view.find(path);
    if (seen?.type === "file") yield* packFile(view, seen, signal);
    if (seen?.type === "link") yield headerOf(seen, { type: "SymbolicLink", linkpath: view.targetOf(seen) });
    if (seen?.type !== "folder") continue;
    yield headerOf(seen, { type: "Directory", path: `${path}/` });
    yield* packFolder(view, path, signal);
  }
}

async function* packFile(view: FileView, file: Seen, signal: AbortSignal): AsyncGenerator<Buffer> {
  const { path, size } = file;
  yield headerOf(file, { type: "File", size });
  let sent = 0;
  for await (const chunk of view.open(file, signal)) {
    sent += chunk.length;
    yield chunk;
  }
  if (sent !== size) throw new Problem("conflict", `${path} changed while it was read.`, "Try again.");
  yield Buffer.alloc((BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES);
}

function headerOf({ path, mode }: Seen, more: HeaderData): Buffer {
  const fields = { path, mode, size: 0, mtime: new Date(), ...more };
  const block = Buffer.alloc(BLOCK_BYTES);
  const needsPax = new Header(fields).encode(block);
  return needsPax ? Buffer.concat([new Pax(fields).encode(), block]) : block;
}

import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { Header } from "tar";
import { errorCode } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import { requireRoom } from "../size.ts";

type Chunks = AsyncIterable<Uint8Array>;

export const BLOCK_BYTES = 512;
const GZIP_MARK = Buffer.from([0x1f, 0x8b]);

export function badArchive(fault: string, remedy = "Make it again, as with `tar czf`."): Problem {
  return new Problem("invalid_request", `The archive ${fault}.`, remedy);
}

/**
 * The bytes of a tar or tar.gz, uncompressed. It goes a piece at a time, and both sides of gzip are bounded.
 */
export async function* plainTar(source: Chunks): AsyncGenerator<Buffer> {
  const outer = await peek(source);
  const { start, all } = isGzip(outer.start) ? await peek(gunzip(bounded(outer.all))) : outer;
  if (start.length === 0) throw badArchive("is empty");
  if (!startsTar(start)) throw badArchive("is not a tar or tar.gz");
  yield* bounded(all);
}

async function* bounded(chunks: Chunks): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    requireRoom({ bytes });
    yield Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  }
}

/** At least the first block, if there is that much, and the whole again. */
async function peek(source: Chunks): Promise<{ start: Buffer; all: Chunks }> {
  const rest = source[Symbol.asyncIterator]();
  let start = Buffer.alloc(0);
  while (start.length < BLOCK_BYTES) {
    const { done, value } = await rest.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  async function* all() {
    yield start;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { start, all: all() };
}

async function* gunzip(chunks: Chunks): Chunks {
  try {
    yield* pipeline(Readable.from(chunks), createGunzip(), () => {});
  } catch (error) {
    const code = errorCode(error);
    if (!code?.startsWith("Z_")) throw error;
    throw badArchive(code === "Z_BUF_ERROR" ? "is truncated" : "is damaged: its gzip data is not valid");
  }
}

function isGzip(start: Buffer): boolean {
  return start.subarray(0, GZIP_MARK.length).equals(GZIP_MARK);
}

const USTAR_OFFSET = 257;

function startsTar(start: Buffer): boolean {
  if (start.length < BLOCK_BYTES) return start.includes("ustar", USTAR_OFFSET);
  try {
    const { cksumValid, nullBlock } = new Header(start);
    return cksumValid || nullBlock;
  } catch {
    return false;
  }
}

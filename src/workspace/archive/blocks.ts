import { Header, type HeaderData, Pax } from "tar";
import { BLOCK_BYTES } from "./plain-tar.ts";

/** One block, unless something does not fit it and needs an extended header first. */
export function encodeHeader(given: HeaderData): Buffer {
  const fields = { size: 0, ...given };
  const block = Buffer.alloc(BLOCK_BYTES);
  const needsPax = new Header(fields).encode(block);
  return needsPax ? Buffer.concat([new Pax(fields).encode(), block]) : block;
}

export function paddingAfter(size: number): Buffer {
  return Buffer.alloc((BLOCK_BYTES - (size % BLOCK_BYTES)) % BLOCK_BYTES);
}

import { Header, Pax, ReadEntry } from "tar";
import { errorMessage } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { ByteReader } from "./byte-reader.ts";
import { EntryWriter, type UnpackOptions } from "./entry-writer.ts";
import { type Extended, readExtended } from "./extended-header.ts";
import { BLOCK_BYTES, badArchive, plainTar } from "./plain-tar.ts";

/**
 * Unpacks a tar or tar.gz into an empty folder that nothing else writes to, and names what it left out.
 * After a failure the caller removes the folder.
 */
export async function unpackArchive(
  source: AsyncIterable<Uint8Array>,
  folder: string,
  options: UnpackOptions,
): Promise<{ leftOut: string[] }> {
  const writer = new EntryWriter(folder, options);
  const reader = new ByteReader(options.isBackup ? source : plainTar(source));
  try {
    await readEntries(reader, writer);
    // Gzip's checksum comes last.
    await reader.skipRest();
  } finally {
    writer.close();
    await reader.close();
  }
  if (writer.isEmpty) throw badArchive("is empty", "Put at least one file in it, below what is stripped.");
  return { leftOut: [...writer.leftOut] };
}

/**
 * `tar`'s own parser decodes an extended header chunk by chunk and line by line, and falls back on the shortened
 * name if a chunk ends within a character or the name has a line break.
 */
async function readEntries(reader: ByteReader, writer: EntryWriter): Promise<void> {
  let extended: Extended = {};
  let headers = 0;
  for (let emptyBlocks = 0; emptyBlocks < 2; ) {
    const entry = entryOf(await reader.whole(BLOCK_BYTES), extended);
    emptyBlocks = entry ? 0 : emptyBlocks + 1;
    if (!entry) continue;
    if (entry.ignore) writer.refuseKind(entry);
    if (entry.meta && entry.remain > LIMITS.archiveHeaderBytes)
      throw badArchive(`has an extended header of over ${formatBytes(LIMITS.archiveHeaderBytes)}`);
    headers = entry.meta ? headers + 1 : 0;
    if (headers > LIMITS.archiveHeaders)
      throw badArchive("is damaged (an entry has too many extended headers)");
    if (entry.meta) {
      const body = (await reader.whole(entry.startBlockSize)).subarray(0, entry.remain);
      extended = { ...extended, ...readExtended(entry.type, body) };
      continue;
    }
    extended = {};
    writer.take(entry);
    // The writer's listeners run within these calls, so what they throw ends the loop.
    await reader.inPieces(entry.startBlockSize, (piece) => entry.write(piece));
    entry.end();
  }
}

/** Gives nothing for an empty block. */
function entryOf(block: Buffer, extended: Extended): ReadEntry | undefined {
  try {
    const header = new Header(block, 0, extended);
    if (header.nullBlock) return undefined;
    if (!header.cksumValid) throw new Error("checksum failure");
    return new ReadEntry(header, new Pax(extended));
  } catch (error) {
    throw badArchive(`is damaged (${errorMessage(error)})`);
  }
}

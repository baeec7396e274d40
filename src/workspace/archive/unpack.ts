import { Parser, type ReadEntry } from "tar";
import { errorMessage } from "../../base/errors.ts";
import { EntryWriter, type UnpackOptions } from "./entry-writer.ts";
import { badArchive, plainTar } from "./plain-tar.ts";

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
  let isComplete = false;
  // Each listener runs within `write`, so what it throws ends the loop below.
  const parser = new Parser({ strict: true, zstd: false })
    .on("entry", (entry: ReadEntry) => writer.take(entry))
    .on("ignoredEntry", (entry: ReadEntry) => writer.refuseKind(entry))
    .on("error", (error) => {
      throw badArchive(`is damaged (${errorMessage(error)})`);
    })
    .on("eof", () => {
      isComplete = true;
    });
  try {
    // What follows the end is still read, since gzip's checksum comes last.
    for await (const chunk of options.isBackup ? source : plainTar(source)) {
      if (!isComplete) parser.write(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
    }
  } finally {
    writer.close();
  }
  if (!isComplete) throw badArchive("is truncated");
  if (writer.isEmpty) throw badArchive("is empty", "Put at least one file in it, below what is stripped.");
  return { leftOut: [...writer.leftOut] };
}

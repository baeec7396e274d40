import { addAbortSignal } from "node:stream";
import { PaddockError } from "../base/errors.ts";

export async function readStdin(
  signal: AbortSignal,
  bytesMax: number,
  tooLarge: () => Error,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of addAbortSignal(signal, process.stdin)) {
      length += chunk.length;
      if (length > bytesMax) throw tooLarge();
      chunks.push(chunk);
    }
  } catch (error) {
    throw signal.aborted ? new PaddockError("cancelled", "Cancelled.", "Nothing was started.") : error;
  }
  return Buffer.concat(chunks);
}

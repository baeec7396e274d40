import { detectEncoding } from "../../base/encodings.ts";
import { LIMITS } from "../../base/limits.ts";

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

/** Enough to tell the encoding by. */
const START_BYTES = 16;

export function isTooLong(line: string): boolean {
  if (line.length <= LIMITS.auditLineBytes) return false;
  // Its ending does not count, nor the half of one that has come so far.
  return !/^\r?\n?$/.test(line.slice(LIMITS.auditLineBytes));
}

/** A stream's lines with their endings, some at a time. It ends with the start of any line that is too long. */
export async function* linesOf(chunks: Chunks): AsyncGenerator<string[]> {
  let rest = "";
  for await (const text of decoded(chunks)) {
    const lines: string[] = [];
    let start = 0;
    for (let end = text.indexOf("\n") + 1; end > 0; end = text.indexOf("\n", start) + 1) {
      lines.push(rest + text.slice(start, end));
      rest = "";
      start = end;
    }
    rest += text.slice(start);
    yield lines;
    if (isTooLong(rest)) break;
  }
  if (rest !== "") yield [rest];
}

async function* decoded(chunks: Chunks): AsyncGenerator<string> {
  let start = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of chunks) {
    if (decoder) {
      yield decoder.decode(chunk, { stream: true });
      continue;
    }
    start = Buffer.concat([start, chunk]);
    if (start.length < START_BYTES) continue;
    decoder = new TextDecoder(detectEncoding(start));
    yield decoder.decode(start, { stream: true });
  }
  yield decoder ? decoder.decode() : start.toString("latin1");
}

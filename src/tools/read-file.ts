import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { detectEncoding } from "../base/encodings.ts";
import { LIMITS } from "../base/limits.ts";
import { count } from "../base/wording.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { readBytes, requireText } from "./text-file.ts";
import { defineTool, done, pathArgument, ToolError } from "./tool.ts";

const CHUNK_BYTES = 256 * 1024;

export const readFile = defineTool({
  name: "read_file",
  effect: "reads",
  description: `Read a text file. Each line comes back as its number, a tab, then the text; the number and the tab are not part of the file.
Up to ${LIMITS.readLines} lines are returned at once, and the result says which offset continues a longer file. Read whole files unless they are large, and ask for several files in one reply when you need them all.`,
  schema: z.strictObject({
    path: pathArgument.describe("The file, absolute or relative to the working directory."),
    offset: z.number().int().nonnegative().optional().describe("The first line to return, counting from 1."),
    limit: z.number().int().positive().optional().describe("How many lines to return."),
  }),
  describe: ({ path }) => ({ summary: path, path }),

  async run({ path, offset, limit }, { sandbox, outputBytesMax }) {
    const first = offset || 1;
    const linesMax = Math.min(limit ?? LIMITS.readLines, LIMITS.readLines);
    const shown: string[] = [];
    let bytesShown = 0;
    let lineNumber = 0;
    for await (const lines of linesOf(sandbox, path)) {
      for (const line of lines) {
        if (++lineNumber < first) continue;
        const cut = line.length > LIMITS.lineCharacters ? " [rest of line cut]" : "";
        const numbered = `${lineNumber}\t${line.slice(0, LIMITS.lineCharacters).toWellFormed()}${cut}`;
        bytesShown += Buffer.byteLength(numbered) + 1;
        if (shown.length === linesMax || (shown.length > 0 && bytesShown > outputBytesMax)) {
          const more = `[The file goes on: continue with offset ${lineNumber}.]`;
          return done([...shown, more].join("\n"), `lines ${first}-${lineNumber - 1}`);
        }
        shown.push(numbered);
      }
    }
    if (lineNumber === 0) return done("[The file is empty.]", "empty");
    if (shown.length === 0) throw new ToolError(`${path} has only ${count(lineNumber, "line")}.`);
    return done(shown.join("\n"), count(shown.length, "line"));
  },
});

/** The file's lines, a chunk's worth at a time, so that a huge file costs only what is read of it. */
async function* linesOf(sandbox: Sandbox, path: string): AsyncGenerator<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let unfinished = "";
  for (let position = 0; ; position += CHUNK_BYTES) {
    const { bytes, size } = await readBytes(sandbox, path, position, CHUNK_BYTES);
    const isLast = bytes.length < CHUNK_BYTES;
    if (!decoder) requireText(path, bytes, size);
    decoder ??= decoderFor(bytes, isLast);
    const lines = (unfinished + decoder.decode(bytes, { stream: !isLast })).split(/\r?\n/);
    unfinished = lines.pop() ?? "";
    if (unfinished.length > CHUNK_BYTES) unfinished = unfinished.slice(0, LIMITS.lineCharacters + 1);
    yield isLast && unfinished !== "" ? [...lines, unfinished] : lines;
    if (isLast) return;
  }
}

function decoderFor(start: Buffer, isWhole: boolean) {
  const encoding = detectEncoding(start);
  // A chunk may end in the middle of a character, so only its whole lines are judged.
  const judged = isWhole ? start : start.subarray(0, start.lastIndexOf("\n") + 1);
  return new TextDecoder(encoding === "utf-8" && !isUtf8(judged) ? "latin1" : encoding);
}

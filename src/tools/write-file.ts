import * as z from "zod";
import { detectEncoding } from "../base/encodings.ts";
import { formatBytes } from "../base/limits.ts";
import { GuestError, type Sandbox } from "../sandbox/sandbox.ts";
import { codecOf, readBytes, writeBytes } from "./text-file.ts";
import { defineTool, done, pathArgument } from "./tool.ts";

export const writeFile = defineTool({
  name: "write_file",
  effect: "edits",
  description: `Create a file, or replace all of an existing one. Missing folders are made, and an existing file keeps its CRLF line endings or byte order mark.
To change part of a file use edit_file instead: it is cheaper, and cannot lose the parts that you did not mean to touch.`,
  schema: z.strictObject({
    path: pathArgument.describe("The file, absolute or relative to the working directory."),
    content: z.string().describe("The complete content, exactly as it should be saved."),
  }),
  describe: ({ path }) => ({ summary: path, path }),

  async run({ path, content }, { sandbox }) {
    const bytes = await inStyleOf(sandbox, path, content);
    const { created } = await writeBytes(sandbox, path, bytes);
    const verb = created ? "created" : "replaced";
    return done(`${path} was ${verb}.`, `${verb}, ${formatBytes(bytes.length)}`);
  },
});

/** `read_file` hides line endings and byte order marks, so the model could not keep them if it tried. */
async function inStyleOf(sandbox: Sandbox, path: string, content: string): Promise<Buffer> {
  const start = await readBytes(sandbox, path, 0, 8192).then(
    ({ bytes }) => bytes,
    (error) => (error instanceof GuestError ? Buffer.alloc(0) : Promise.reject(error)),
  );
  const codec = codecOf(detectEncoding(start) === "utf-8" ? Buffer.alloc(0) : start);
  const old = codec.decode(start);
  const isCrlf = old.includes("\r\n") && !/(^|[^\r])\n/.test(old);
  const mark = old.startsWith("\ufeff") && !content.startsWith("\ufeff") ? "\ufeff" : "";
  return codec.encode(mark + (isCrlf ? content.replace(/\r?\n/g, "\r\n") : content));
}

import * as z from "zod";
import { formatBytes } from "../base/limits.ts";
import { writeBytes } from "./text-file.ts";
import { defineTool, done, pathArgument } from "./tool.ts";

export const writeFile = defineTool({
  name: "write_file",
  effect: "edits",
  description: `Create a file, or replace all of an existing one. Missing folders are made.
To change part of a file use edit_file instead: it is cheaper, and cannot lose the parts that you did not mean to touch.`,
  schema: z.strictObject({
    path: pathArgument.describe("The file, absolute or relative to the working directory."),
    content: z.string().describe("The complete content, exactly as it should be saved."),
  }),
  describe: ({ path }) => ({ summary: path, path }),

  async run({ path, content }, { sandbox }) {
    const bytes = Buffer.from(content);
    const { created } = await writeBytes(sandbox, path, bytes);
    const verb = created ? "created" : "replaced";
    return done(`${path} was ${verb}.`, `${verb}, ${formatBytes(bytes.length)}`);
  },
});

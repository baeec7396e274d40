import { isAbsolute } from "node:path";
import * as z from "zod";
import { count } from "../base/wording.ts";
import { splitPattern } from "../policy/path-matcher.ts";
import { ripgrep } from "./ripgrep.ts";
import { argument, defineTool, done } from "./tool.ts";

export const glob = defineTool({
  name: "glob",
  effect: "reads",
  description: `List the files whose paths match a pattern, sorted. Folders that git ignores are passed over, unless the pattern starts inside one.
A pattern with no slash matches file names at any depth ("*.test.ts"); one with a slash starts at the working directory ("src/**/*.{ts,tsx}").`,
  schema: z.strictObject({ pattern: argument(1024).describe('For example "**/*.py" or "docs/*".') }),
  describe: ({ pattern }) => ({ summary: pattern }),

  async run({ pattern }, context) {
    const path = pattern.replace(/^(\.\/)+/, "");
    const { fixed, rest } = path.includes("/") ? splitPattern(path) : { fixed: "", rest: path };
    // Searching from the fixed part is faster, and reaches an ignored folder that was asked for by name.
    const folder = fixed || (isAbsolute(path) ? "/" : ".");
    const isOutside = isAbsolute(path) || path.startsWith("..");
    const filter = rest === "" ? [] : [`--glob=${isOutside ? `**/${rest}` : path}`];
    const depth =
      rest === "" || rest.includes("**") || !path.includes("/")
        ? []
        : [`--max-depth=${rest.split("/").length}`];
    const { lines, notice } = await ripgrep(
      ["--files", "--sort=path", ...filter, ...depth],
      [folder],
      context,
    );
    if (lines.length === 0) return done("No files match.", "no files");
    return done([...lines, ...notice].join("\n"), count(lines.length, "file"));
  },
});

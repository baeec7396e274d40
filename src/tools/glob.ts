import { isAbsolute, join } from "node:path";
import * as z from "zod";
import { count } from "../base/wording.ts";
import { globToRegExp, splitPattern } from "../policy/path-matcher.ts";
import { ripgrepCommand, search } from "./ripgrep.ts";
import { argument, defineTool, done, pathArgument } from "./tool.ts";

/** Ripgrep's own --glob would override .gitignore, and `**` would then list all of node_modules. */
const FILTER_LISTING = 'expression=$1; shift; "$@" 2>/dev/null | "$1" --no-config --pcre2 -- "$expression"';

export const glob = defineTool({
  name: "glob",
  effect: "reads",
  description: `List the files whose paths match a pattern, sorted. Folders that git ignores are passed over, unless the pattern starts inside one.
A pattern with no slash matches names at any depth ("*.test.ts"); one with a slash starts at the working directory ("src/**/*.{ts,tsx}"), and "./*" is the top level alone. Naming a folder lists all that is in it.`,
  schema: z.strictObject({
    pattern: argument(1024).describe('For example "**/*.py" or "docs/*".'),
    path: pathArgument.optional().describe("The folder to start from, in place of the working directory."),
  }),
  describe: ({ pattern, path }) => ({ summary: path ? `${pattern} in ${path}` : pattern, path }),

  async run({ pattern, path = "." }, context) {
    const anchored = pattern.includes("/") || pattern === "." ? pattern : `**/${pattern}`;
    const split = splitPattern(anchored);
    const fixed = isAbsolute(anchored) ? split.fixed : join(path, split.fixed);
    const isPlainName = anchored !== pattern && splitPattern(pattern).rest === "";
    const rest = isPlainName ? `${split.rest}/**` : split.rest;
    // Starting at the fixed part is faster, and reaches an ignored folder that was asked for by name.
    const folder = fixed || "/";
    const listing = ripgrepCommand(["--files", "--sort=path"], [folder], context);
    const argv = ["/bin/sh", "-c", FILTER_LISTING, "sh", pathExpression(folder, rest), ...listing];
    const { lines, notice } = await search(argv, context);
    if (lines.length === 0) return done("No files match.", "no files");
    return done([...lines, ...notice].join("\n"), count(lines.length, "file"));
  },
});

/** Matches the listed paths that are `folder` followed by something that fits the glob. */
function pathExpression(folder: string, glob: string): string {
  if (glob === "") return "";
  const quotedFolder = `\\Q${folder.replace(/\/$/, "")}\\E`;
  return globToRegExp(`FOLDER/${glob}`).source.replace("FOLDER", () => quotedFolder);
}

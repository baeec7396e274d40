import { dirname, join } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import type { Convention, ProjectInstructions } from "../project-instructions.ts";

const OWN_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
const CODE = /^ *```[\s\S]*?^ *```|`[^`\n]*`/gm;
const IMPORT = /(?<!\S)@([\w.][^\s#]*)/g;

/**
 * Claude Code loads these only along with the repository's settings, which can run code. So they are read for it:
 * its own files, or else AGENTS.md, and what they import from within the project.
 */
export const claudeFiles: Convention = async (folder, read) => {
  const seen = new Set<string>();
  const withImports = async (path: string): Promise<ProjectInstructions[]> => {
    if (seen.has(path) || seen.size >= LIMITS.claudeInstructionFiles) return [];
    seen.add(path);
    const file = await read(path);
    if (!file) return [];
    return [file, ...(await Promise.all(importsOf(file).map(withImports))).flat()];
  };
  const own = (await Promise.all(OWN_FILES.map((name) => withImports(join(folder, name))))).flat();
  return own.length > 0 ? own : withImports(join(folder, "AGENTS.md"));
};

function importsOf({ path, text }: ProjectInstructions): string[] {
  const named = [...text.replace(CODE, "").matchAll(IMPORT)].map(([, name = ""]) => name);
  const paths = named.map((name) => join(dirname(path), name.replace(/[.,;:)]$/, "")));
  return paths.filter((each) => !isWithin("..", each));
}

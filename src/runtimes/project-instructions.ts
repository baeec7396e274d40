import { join } from "node:path";
import { decodeText } from "../base/encodings.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { ancestorsOf, beneath } from "../base/paths.ts";
import { GuestError, type Sandbox } from "../sandbox/sandbox.ts";
import { readBytes } from "../tools/text-file.ts";

const FILE_NAMES = ["AGENTS.md", "CLAUDE.md"];

export interface ProjectInstructions {
  path: string;
  text: string;
}

/**
 * AGENTS.md, or else CLAUDE.md, of each folder from the project's root down to the working directory.
 * They are read through the sandbox, so one that is a link to a denied file yields nothing.
 */
export async function readProjectInstructions(sandbox: Sandbox, root: string, cwd: string) {
  const inner = beneath(root, cwd);
  const folders = inner === undefined ? [""] : ["", ...ancestorsOf(inner), inner];
  const found = await Promise.all(folders.map((folder) => readFirst(sandbox, root, folder)));
  return found.filter((instructions) => instructions !== undefined);
}

async function readFirst(
  sandbox: Sandbox,
  root: string,
  folder: string,
): Promise<ProjectInstructions | undefined> {
  for (const name of FILE_NAMES) {
    const path = join(folder, name);
    try {
      const { bytes, size } = await readBytes(sandbox, join(root, path), 0, LIMITS.projectInstructionBytes);
      const cut =
        size > bytes.length ? `\n[Cut at ${formatBytes(bytes.length)}. Read the file for the rest.]` : "";
      const text = decodeText(bytes).replaceAll("\r\n", "\n").trim();
      if (text !== "") return { path, text: text + cut };
    } catch (error) {
      if (!(error instanceof GuestError)) throw error;
    }
  }
  return undefined;
}

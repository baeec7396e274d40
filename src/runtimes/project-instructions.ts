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

/** Nothing, for a file that is missing, hidden or empty. The path is from the project's root. */
type ReadInstructions = (path: string) => Promise<ProjectInstructions | undefined>;
/** Which files count as one folder's instructions. */
export type Convention = (folder: string, read: ReadInstructions) => Promise<ProjectInstructions[]>;

/**
 * The instructions of each folder from the project's root down to the working directory.
 * They are read through the sandbox, so one that is a link to a denied file yields nothing.
 */
export async function readProjectInstructions(
  sandbox: Sandbox,
  root: string,
  cwd: string,
  convention: Convention = firstFound,
) {
  const inner = beneath(root, cwd);
  const folders = inner === undefined ? [""] : ["", ...ancestorsOf(inner), inner];
  const read = (path: string) => readOne(sandbox, root, path);
  return (await Promise.all(folders.map((folder) => convention(folder, read)))).flat();
}

async function firstFound(folder: string, read: ReadInstructions): Promise<ProjectInstructions[]> {
  for (const name of FILE_NAMES) {
    const found = await read(join(folder, name));
    if (found) return [found];
  }
  return [];
}

async function readOne(sandbox: Sandbox, root: string, path: string) {
  try {
    const { bytes, size } = await readBytes(sandbox, join(root, path), 0, LIMITS.projectInstructionBytes);
    const cut =
      size > bytes.length ? `\n[Cut at ${formatBytes(bytes.length)}. Read the file for the rest.]` : "";
    const text = decodeText(bytes).replaceAll("\r\n", "\n").trim();
    return text === "" ? undefined : { path, text: text + cut };
  } catch (error) {
    if (!(error instanceof GuestError)) throw error;
    return undefined;
  }
}

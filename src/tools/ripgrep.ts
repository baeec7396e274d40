import { errorCode } from "../base/errors.ts";
import { type ToolContext, ToolError } from "./tool.ts";

const TIMEOUT_MS = 60_000;
const FAULT = 2;

/** Hidden files are searched, and .gitignore is honoured even outside a repository. */
const COMMON_FLAGS = ["--no-config", "--hidden", "--no-require-git", "--no-messages", "--color=never"];

export interface Search {
  lines: string[];
  /** A line for the model if there was more. */
  notice: string[];
}

/** The command line of a search. `operands` can never be read as flags. */
export function ripgrepCommand(flags: string[], operands: string[], { sandbox }: ToolContext): string[] {
  return [sandbox.ripgrep, ...COMMON_FLAGS, ...flags, "--glob=!.git", "--", ...operands];
}

/** Runs a search inside the sandbox, where denied files do not exist and a runaway pattern can be killed. */
export async function search(argv: string[], { sandbox, briefOutputBytesMax }: ToolContext): Promise<Search> {
  const request = { argv, timeoutMs: TIMEOUT_MS, outputBytesMax: briefOutputBytesMax, stopWhenFull: true };
  const run = await sandbox.request("run", request);
  if (run.timedOut) throw new ToolError("The search took too long. Narrow it.");
  // With --no-messages, ripgrep speaks only of a bad pattern. An unreadable file sets the code and no more.
  if (run.exitCode === FAULT && run.head.startsWith("rg: ")) throw new ToolError(run.head.trim());
  const wholeLines = run.head.split(/\r?\n/).slice(0, -1);
  return {
    lines: wholeLines.map((line) => line.replace(/^\.\//, "")),
    notice: run.bytesCut > 0 ? ["[There are more results than fit here. Narrow the search.]"] : [],
  };
}

/** Ripgrep is told to be silent about unreadable files, so a wrong path would look like no match. */
export async function requirePath(path: string, { sandbox }: ToolContext): Promise<void> {
  try {
    await sandbox.request("read", { path, position: 0, length: 1 });
  } catch (error) {
    if (errorCode(error) !== "EISDIR") throw error;
  }
}

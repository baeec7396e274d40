import * as z from "zod";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Printed } from "../sandbox/protocol.ts";
import { killedNote } from "../sandbox/resources/killed.ts";
import { argument, defineTool, done } from "./tool.ts";

/** Linux allows one argument 128 KiB, and a character can take three bytes. */
const COMMAND_LENGTH_MAX = 40_000;

export function printedText({ head, tail, bytesCut }: Printed): string {
  return bytesCut > 0 ? `${head}\n[${formatBytes(bytesCut)} of output cut]\n${tail}` : head + tail;
}

export const shell = defineTool({
  name: "shell",
  effect: "runs",
  description: `Run a bash command and get its output (stdout and stderr together) and exit code. Use it to build, test, run git, and move or delete files; use the other tools to read, search and edit.
Each call starts a new shell in the working directory, so cd and variables do not carry over. There is no terminal and no input: pass the flags that avoid prompts and watch modes. Of long output the start and the end are kept; redirect it to a file under /tmp to search all of it.`,
  schema: z.strictObject({
    command: argument(COMMAND_LENGTH_MAX),
    timeout_seconds: z
      .number()
      .positive()
      .max(LIMITS.durationSeconds)
      .optional()
      .describe(
        `The command and all that it started are killed after this long. The default is ${LIMITS.defaultCommandSeconds}.`,
      ),
    background: z
      .boolean()
      .optional()
      .describe(
        "For a server or a watcher: return at once with a log file to read. It runs until you kill it or your turn ends.",
      ),
  }),
  describe: ({ command, background }) => ({
    summary: background ? `${command} (background)` : command,
    command,
  }),

  async run(
    { command, timeout_seconds = LIMITS.defaultCommandSeconds, background },
    { sandbox, policy, briefOutputBytesMax, turn },
  ) {
    const argv = [sandbox.shell, "-c", "--", command];
    const owner = turn.log.sessionId;
    turn.signal.throwIfAborted();
    if (background) {
      const { pid, logFile } = await sandbox.request("background", { argv, owner });
      return done(
        `Started in the background. Its output goes to ${logFile}. Stop it with: kill -- -${pid}`,
        "started",
      );
    }
    const timeoutMs = Math.ceil(timeout_seconds * 1000);
    const run = await sandbox.request("run", {
      argv,
      owner,
      timeoutMs,
      outputBytesMax: briefOutputBytesMax,
    });
    turn.signal.throwIfAborted();
    const printed = printedText(run).trimEnd();
    const summary = run.timedOut ? `timed out after ${timeout_seconds} s` : `exit code ${run.exitCode}`;
    const killed = killedNote(policy.resources, run.exitCode);
    const advice = run.timedOut
      ? " and was killed; raise timeout_seconds or use background"
      : killed && `. ${killed}`;
    const output = `${printed}\n[${summary}${advice ?? ""}]`.replace(/^\n/, "");
    return { outcome: run.exitCode === 0 && !run.timedOut ? "done" : "failed", output, summary };
  },
});

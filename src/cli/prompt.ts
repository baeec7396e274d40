import { once } from "node:events";
import { fstatSync } from "node:fs";
import { addAbortSignal } from "node:stream";
import { decodeText } from "../base/encodings.ts";
import { PaddockError } from "../base/errors.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { CommandContext } from "./context.ts";

/** A pipe that a parent process merely left open must not hang a run that has its prompt already. */
const PIPE_WAIT_MS = 1000;

/** The prompt from the arguments, followed by whatever was piped in. */
export async function readPrompt(words: readonly string[], context: CommandContext): Promise<string> {
  const given = words.filter((word) => word !== "-").join(" ");
  const wantsStdin = words.includes("-") || (words.length === 0 && !process.stdin.isTTY);
  const piped = wantsStdin || (await isPipedIn(context)) ? await readStdin(context.signal) : "";
  const prompt = [given.trim(), piped.trim()].filter((text) => text !== "").join("\n\n");
  if (prompt !== "") return prompt;
  throw new PaddockError(
    "usage",
    "There is no prompt.",
    'Give one, as in `paddock run "fix the failing test"`, or pipe it in.',
  );
}

async function isPipedIn({ warn }: CommandContext): Promise<boolean> {
  const stats = fstatSync(0);
  if (!stats.isFIFO()) return stats.isFile();
  try {
    await once(process.stdin, "readable", { signal: AbortSignal.timeout(PIPE_WAIT_MS) });
    return true;
  } catch {
    process.stdin.destroy();
    warn("Nothing came on stdin within a second, so it is not part of the prompt. Add - to wait for it.");
    return false;
  }
}

async function readStdin(signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of addAbortSignal(signal, process.stdin)) {
      length += chunk.length;
      if (length > LIMITS.promptBytes) {
        const message = `The prompt is larger than ${formatBytes(LIMITS.promptBytes)}.`;
        throw new PaddockError(
          "usage",
          message,
          "Put it in a file in the project, and name that file in the prompt.",
        );
      }
      chunks.push(chunk);
    }
  } catch (error) {
    throw signal.aborted ? new PaddockError("cancelled", "Cancelled.", "Nothing was started.") : error;
  }
  return decodeText(Buffer.concat(chunks)).replaceAll("\r\n", "\n");
}

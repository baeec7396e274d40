import { fstatSync } from "node:fs";
import { decodeText } from "../base/encodings.ts";
import { PaddockError } from "../base/errors.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { CommandContext } from "./context.ts";
import { readStdin } from "./stdin.ts";

/**
 * The prompt from the arguments, followed by stdin if there are none or one is `-`. Reading it unasked would
 * hang on a pipe that a parent left open, and swallow the input of a `while read` loop.
 */
export async function readPrompt(words: readonly string[], context: CommandContext): Promise<string> {
  const given = words.filter((word) => word !== "-").join(" ");
  const wantsStdin = words.includes("-") || (words.length === 0 && !process.stdin.isTTY);
  if (!wantsStdin && fstatSync(0).isFIFO()) {
    context.warn("Stdin is not part of the prompt. Add - to include it.");
  }
  const piped = wantsStdin ? await readPiped(context.signal) : "";
  return [given.trim(), piped.trim()].filter((text) => text !== "").join("\n\n");
}

async function readPiped(signal: AbortSignal): Promise<string> {
  const tooLarge = () =>
    new PaddockError(
      "usage",
      `The prompt is larger than ${formatBytes(LIMITS.promptBytes)}.`,
      "Put it in a file in the project, and name that file in the prompt.",
    );
  return decodeText(await readStdin(signal, LIMITS.promptBytes, tooLarge)).replaceAll("\r\n", "\n");
}

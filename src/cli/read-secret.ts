import { isUtf8 } from "node:buffer";
import { on } from "node:events";
import { decodeText, detectEncoding } from "../base/encodings.ts";
import { PaddockError } from "../base/errors.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { Secret } from "../base/secret.ts";
import type { CommandContext } from "./context.ts";
import { readStdin } from "./stdin.ts";

const CTRL_C = "\x03";
const CTRL_D = "\x04";
const CTRL_U = "\x15";
const BACKSPACES = ["\x7f", "\b"];
/** Keys that arrive this soon after Enter were pasted with it. */
const PASTE_PAUSE_MS = 100;

function notStored(problem: string, remedy: string): PaddockError {
  return new PaddockError("usage", `${problem} Nothing was stored.`, remedy);
}

function notText(): PaddockError {
  return notStored("The value is not text, so no variable could hold it.", "Pipe it through `base64`.");
}

function cancelled(): PaddockError {
  return new PaddockError("cancelled", "Cancelled.", "Nothing was stored.");
}

function tooLarge(): PaddockError {
  const problem = `The value is larger than ${formatBytes(LIMITS.secretBytes)}.`;
  return notStored(problem, "Check that it is the secret alone.");
}

/** A secret's value: typed with no echo, or else all of stdin less one final newline. */
export async function readSecret(name: string, context: CommandContext): Promise<Secret> {
  let text: string;
  try {
    text = process.stdin.isTTY ? await readTyped(name, context) : await readPiped(context.signal);
  } catch (error) {
    throw context.signal.aborted ? cancelled() : error;
  }
  const value = text.replace(/\r?\n$/, "");
  if (value.trim() === "") throw notStored("The value is empty.", "Type it at a terminal, or pipe it in.");
  if (value.includes("\0")) throw notText();
  if (Buffer.byteLength(value) > LIMITS.secretBytes) throw tooLarge();
  return new Secret(value);
}

async function readPiped(signal: AbortSignal): Promise<string> {
  // Only to stop a flood: UTF-16 takes twice the room, and a final newline is not counted.
  const bytes = await readStdin(signal, 4 * LIMITS.secretBytes, tooLarge);
  if (detectEncoding(bytes) === "utf-8" && !isUtf8(bytes)) throw notText();
  return decodeText(bytes);
}

async function readTyped(name: string, { terminal, signal }: CommandContext): Promise<string> {
  // Before the prompt, so that nothing typed at the sight of it is echoed.
  const input = process.stdin.setRawMode(true).setEncoding("utf8");
  terminal.err.prompt(`Value of ${name} (not shown):`);
  const typed: string[] = [];
  let pause: NodeJS.Timeout | undefined;
  try {
    for await (const [keys] of on(input, "data", { signal })) {
      clearTimeout(pause);
      for (const key of keys as string) {
        if (key === CTRL_C) throw cancelled();
        if (key === CTRL_D) return typed.join("").replace(/\r\n?/g, "\n");
        if (key === CTRL_U) typed.length = 0;
        else if (BACKSPACES.includes(key)) typed.pop();
        else typed.push(key);
      }
      if (typed.length > 2 * LIMITS.secretBytes) throw tooLarge();
      // The rest of a pasted key must not be left for the shell to run.
      const isEntered = typed.includes("\r") || typed.includes("\n");
      if (isEntered) pause = setTimeout(() => input.emit("data", CTRL_D), PASTE_PAUSE_MS);
    }
    throw cancelled();
  } finally {
    clearTimeout(pause);
    input.setRawMode(false).pause();
    terminal.err.write("\n");
  }
}

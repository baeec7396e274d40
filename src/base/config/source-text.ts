import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, lstatSync, openSync, readSync } from "node:fs";
import { decodeText, detectEncoding } from "../encodings.ts";
import { errorCode, errorMessage, PaddockError } from "../errors.ts";
import { formatBytes } from "../limits.ts";

export const CORRECT_THE_FILE = "Correct the file and try again.";

export function badFile(place: string, problem: string, remedy = CORRECT_THE_FILE) {
  return new PaddockError("usage", `${place}: ${problem}`, remedy);
}

export function unreadable(path: string, error: unknown) {
  return badFile(
    path,
    `cannot be read (${errorMessage(error)}).`,
    "Check its owner and mode, and its folder's.",
  );
}

/** `file:line:column` for an offset into the text. */
export function placeOf(file: string, text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** A user's file as clean text, whatever its encoding and line endings. */
export function sourceText(file: string, bytes: Buffer): string {
  const text = decodeText(bytes)
    .replace(/\r\n?/g, "\n")
    // The end-of-file mark that some Windows tools append.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: that mark is a control character
    .replace(/\x1a$/, "");
  if (detectEncoding(bytes) === "utf-8" && !isUtf8(bytes)) {
    throw badFile(placeOf(file, text, text.indexOf("\ufffd")), "invalid UTF-8.", "Save the file as UTF-8.");
  }
  const control = /[^\P{Cc}\t\n]/u.exec(text);
  if (control) {
    const code = control[0].charCodeAt(0).toString(16).padStart(4, "0").toUpperCase();
    throw badFile(placeOf(file, text, control.index), `control character U+${code}.`, "Remove it.");
  }
  return text;
}

export function readBounded(file: string, bytesMax: number): Buffer {
  let descriptor: number;
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw unreadable(file, error);
    if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) {
      throw badFile(file, "a broken link.", "Mend the link, or remove it.");
    }
    throw badFile(file, "no such file.", "Check the path.");
  }
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw badFile(file, "not a regular file.", "Check the path.");
    if (stats.size > bytesMax) throw badFile(file, `larger than ${formatBytes(bytesMax)}.`, "Shorten it.");
    const bytes = Buffer.alloc(stats.size);
    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

import { PaddockError } from "../errors.ts";
import type { KeyPath } from "./document.ts";
import { CORRECT_THE_FILE } from "./source-text.ts";

/** One line, whatever the key holds. `problem` goes on from the key: "must be text". */
export function problemLine(place: string, path: KeyPath, problem: string): string {
  const key = path.length === 0 ? "the file" : path.map(String).join(".");
  return `${place}: ${key} ${problem}`.replaceAll("\n", "\\n").replace(/(?<![.?])$/, ".");
}

export function badFiles(lines: readonly string[], linesMax: number): PaddockError {
  const isCut = linesMax > 1 && lines.length > linesMax;
  const more = isCut ? [`Only the first ${linesMax} problems are shown.`] : [];
  return new PaddockError("usage", [...lines.slice(0, linesMax), ...more].join("\n"), CORRECT_THE_FILE);
}

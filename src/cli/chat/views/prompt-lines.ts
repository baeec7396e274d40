import { formatBytes } from "../../../base/limits.ts";
import { count } from "../../../base/wording.ts";
import { wrapLine } from "../../lines/wrap.ts";
import { type Line, styled } from "../../terminal.ts";

const ROWS = 12;

/** The person's message. Of a long one, the start. */
export function promptLines(text: string, columns: number): Line[] {
  const message = text.trim();
  const start = message.slice(0, (ROWS + 1) * columns);
  const rows = start.split(/\r?\n/).flatMap((line) => wrapLine([styled("bold", line)], columns - 2));
  if (rows.length > ROWS || start !== message) {
    const size = `${count(message.split("\n").length, "line")}, ${formatBytes(Buffer.byteLength(message))}`;
    rows.splice(ROWS / 2, rows.length, ...wrapLine([styled("dim", `… ${size} in all`)], columns - 2));
  }
  return rows.map((row, index) => [index === 0 ? styled(["bold", "cyan"], "› ") : "  ", ...row]);
}

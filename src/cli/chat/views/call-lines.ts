import { stripVTControlCharacters } from "node:util";
import { count } from "../../../base/wording.ts";
import { formatDuration } from "../../../display/figures.ts";
import type { EventOf } from "../../../events/schema.ts";
import { fit, widthOf } from "../../lines/fit.ts";
import { clipLine, wrapLine } from "../../lines/wrap.ts";
import { type Line, type Span, styled } from "../../terminal.ts";
import { MARKS } from "../../views/transcript.ts";
import { changedLines, changeLine } from "./edit-preview.ts";

const CHANGE_ROWS = 10;
const OUTPUT_ROWS = { done: 4, failed: 8 };
const OUTPUT_CHARACTERS = 4000;
const REASON_ROWS = 2;
const SLOW_MS = 2000;
const INDENT = "  ";

type Call = Pick<EventOf<"tool_call">, "summary" | "input">;
type Result = EventOf<"tool_result">;

/** One row, in which the subject and the note share what room the name leaves. */
export function callLine(mark: Span, name: string, subject: string, note: string, columns: number): Line {
  const title = fit(name, Math.max(12, Math.floor(columns * 0.6)));
  const room = Math.max(0, columns - widthOf(title) - 5);
  const aside = fit(note, Math.max(Math.floor(room / 2), room - widthOf(fit(subject, room))));
  const about = fit(subject, aside ? room - widthOf(aside) : room + 2);
  const spans = [
    mark,
    " ",
    styled("bold", title),
    about && ` ${about}`,
    aside && styled("dim", `  ${aside}`),
  ];
  return clipLine(spans, columns);
}

/** A finished call, with what a person would want to see of it. */
export function resultLines(call: Call | undefined, result: Result, columns: number): Line[] {
  const { name, outcome, summary } = result;
  const heading = (...notes: string[]) => {
    const time = result.duration_ms >= SLOW_MS ? formatDuration(result.duration_ms) : "";
    const note = [...notes, time].filter((part) => part !== "").join(" · ");
    return callLine(MARKS[outcome], name, call?.summary ?? "", note, columns);
  };
  // A denial's reason holds its rule and its remedy, so it is not cut.
  if (outcome === "denied") {
    return [heading(), ...wrapLine([INDENT, styled("yellow", summary)], columns, [INDENT])];
  }
  if (outcome === "cancelled") return [heading(summary)];
  if (name === "shell") {
    const output = result.output
      .slice(-OUTPUT_CHARACTERS)
      .replace(/(^|\n)\[(exit code|timed out)[^\n]*\]$/, "");
    return [
      heading(summary === "exit code 0" ? "" : summary),
      ...lastRows(output, OUTPUT_ROWS[outcome], columns),
    ];
  }
  if (outcome === "failed") {
    const reason = fit(summary, REASON_ROWS * columns);
    return [heading(), ...(reason ? wrapLine([INDENT, styled("dim", reason)], columns, [INDENT]) : [])];
  }
  const isEdit = name === "edit_file" || name === "write_file";
  const changes = isEdit ? changedLines(call?.input) : [];
  return [heading(summary), ...changeRows(changes, columns)];
}

function changeRows(changes: readonly string[], columns: number): Line[] {
  // A long deletion must not crowd out what takes its place.
  const added = changes.filter((line) => line.startsWith("+")).length;
  let removalsLeft = Math.max(CHANGE_ROWS / 2, CHANGE_ROWS - added);
  const kept = changes.filter((line) => line.startsWith("+") || removalsLeft-- > 0);
  const rows = (changes.length > CHANGE_ROWS ? kept : changes).slice(0, CHANGE_ROWS).map(changeLine);
  const more = changes.length - rows.length;
  if (more > 0) rows.push([styled("dim", `… ${count(more, "more line")}`)]);
  return rows.map((row) => clipLine([INDENT, ...row], columns));
}

function lastRows(output: string, rows: number, columns: number): Line[] {
  // Spelt out, a command's colours and progress bars would be noise.
  const lines = stripVTControlCharacters(output)
    .split("\n")
    .map((line) => line.trimEnd().split("\r").at(-1) ?? "")
    .filter((line) => line !== "");
  const shown = lines.length > rows + 1 ? ["…", ...lines.slice(-rows)] : lines;
  return shown.map((line) => clipLine([styled("dim", `${INDENT}│ ${line}`)], columns));
}

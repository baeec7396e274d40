import { frameIn } from "../../approvals/frames.ts";
import type { Approval } from "../../events/schema.ts";
import { addedButtons, buttonsOf, initialValue } from "../../frames/nodes.ts";
import type { Button, Field, Frame, FrameNode } from "../../frames/schema.ts";
import { splitLines } from "../lines/split.ts";
import { lineWidth, wrapLine } from "../lines/wrap.ts";
import { MarkdownStream } from "../markdown/stream.ts";
import { type Line, named, type Output, type Span, styled } from "../terminal.ts";
import { chartLines, tableLines } from "./figures.ts";

/** Of another shape and colour than an approval's. Every row of the author's has it, so none can pose as ours. */
const EDGE = styled("magenta", "║ ");
const EDGE_COLUMNS = 2;
const INDENT = "  ";
const COLUMNS_MIN = 10;
const TONES = { neutral: "inverse", good: "green", warning: "yellow", bad: "red" } as const;

export function showFrame(out: Output, approval: Approval): void {
  const { id, drawn_by = { kind: "agent", name: "" } } = approval;
  const frame = frameIn(approval);
  const heading = [
    styled("magenta", `Frame ${id} · drawn by the ${drawn_by.kind} `),
    named(drawn_by.name, "bold"),
  ];
  const author = drawn_by.kind === "agent" ? "agent" : "workflow";
  const warning = `The ${author} wrote this, and will read your answer. It is no approval. Type no secret here.`;
  showRows(out, heading, styled("magenta", "╔ "));
  const lines = frame ? frameLines(frame, roomIn(out)) : [[styled("dim", "The frame was not kept.")]];
  for (const line of lines) showWithin(out, line);
  showRows(out, [styled("dim", warning)], styled("magenta", "╚ "), INDENT);
}

/** For any text of the frame's author. */
export function showWithin(out: Output, line: Line): void {
  showRows(out, line, EDGE);
}

/** It wraps for a pipe too, which may well end on a terminal. */
function showRows(out: Output, line: Line, first: Span, rest: Span = EDGE): void {
  for (const [index, row] of rowsOf(line, roomIn(out)).entries())
    out.line(index === 0 ? first : rest, ...row);
}

function roomIn(out: Output): number {
  return Math.max(1, out.columns - EDGE_COLUMNS);
}

function rowsOf(line: Line, columns: number): Line[] {
  const rows = splitLines(line).flatMap((each) => wrapLine(each, columns));
  return rows.length > 0 ? rows : [[]];
}

function frameLines(frame: Frame, columns: number): Line[] {
  const numbers = new Map(buttonsOf(frame).map(({ action }, index) => [action, index + 1]));

  function linesOf(node: FrameNode, room: number): Line[] {
    switch (node.type) {
      case "column":
        return node.children.flatMap((child) => linesOf(child, room));
      case "row":
        return sideBySide(
          node.children.map((child) => linesOf(child, room)),
          room,
        );
      case "card": {
        const inner = Math.max(COLUMNS_MIN, room - INDENT.length);
        const rows = node.children
          .flatMap((child) => linesOf(child, inner))
          .flatMap((line) => rowsOf(line, inner));
        return [...(node.title ? [[named(node.title, "bold")]] : []), ...rows.map((row) => [INDENT, ...row])];
      }
      case "text":
        return splitLines([node.text]);
      case "markdown": {
        const stream = new MarkdownStream();
        return [...stream.push(node.text, room), ...stream.end(room)];
      }
      case "code":
        return splitLines([styled("cyan", node.text)]);
      case "table":
        return tableLines(node, room);
      case "chart":
        return chartLines(node, room);
      case "image":
        return [[named(`Image: ${node.alt} `), named(`(${node.url})`, "dim")]];
      case "badge":
        return [[named(`(${node.text})`, TONES[node.tone ?? "neutral"])]];
      case "button":
        return [buttonLine(node, numbers.get(node.action) ?? 0)];
      default:
        return [fieldLine(node)];
    }
  }
  return [frame.root, ...addedButtons(frame)].flatMap((node) => linesOf(node, columns));
}

/** Parts of one line each share a line, if they fit. */
function sideBySide(parts: readonly Line[][], columns: number): Line[] {
  const stacked = parts.flat();
  const joined = stacked.flatMap((line, index) => (index === 0 ? line : ["   ", ...line]));
  return parts.every(({ length }) => length === 1) && lineWidth(joined) <= columns ? [joined] : stacked;
}

/** The mark comes before the label, which could otherwise push it out of sight. */
export function buttonLine({ label, action, destructive }: Button, number: number): Line {
  const mark = destructive ? [styled(["red", "bold"], "destructive: ")] : [];
  return [styled("bold", `[${number}] `), ...mark, named(label), styled("dim", ` (${action})`)];
}

export function fieldLine(field: Field): Line {
  const value = initialValue(field);
  const isRequired = field.type !== "checkbox" && field.required;
  const label = [named(field.label), styled("dim", ` (${field.name}${isRequired ? ", required" : ""})`)];
  if (field.type === "checkbox") return [value ? "[x] " : "[ ] ", ...label];
  if (field.type === "input") return [...label, ": ", field.value || named(field.placeholder ?? "…", "dim")];
  const options = field.options.flatMap((option, index) => [
    styled("dim", `  ${index + 1}) `),
    option === value ? named(`${option} ✓`, "bold") : named(option),
  ]);
  return [...label, ":", ...options];
}

import { effectOf, inputOf, titleOf } from "../../display/card.ts";
import type { Approval } from "../../events/schema.ts";
import { TOOL_PREFIXES } from "../../policy/tool-rules.ts";
import { showFrame } from "../frames/draw.ts";
import { wrapped } from "../lines/wrap.ts";
import { named, type Output, type Span, styled } from "../terminal.ts";
import { fieldLines } from "./card-fields.ts";

const EDGE = styled("yellow", "│ ");
const EDGE_COLUMNS = 2;

export function showCard(out: Output, approval: Approval): void {
  const { id, kind, reason, source } = approval;
  if (kind === "frame") return void showFrame(out, approval);
  const show = (corner: Span, ...spans: Span[]) => {
    for (const [index, row] of wrapped(out, spans, EDGE_COLUMNS).entries())
      out.line(index === 0 ? corner : EDGE, ...row);
  };
  show(styled("yellow", "┌ "), styled("yellow", `Approval ${id} · `), named(titleOf(approval), "bold"));
  // Its input does not say where it goes.
  if (kind === "tool" && approval.name.startsWith(TOOL_PREFIXES.http)) show(EDGE, named(approval.summary));
  const fields = fieldLines(
    inputOf(approval),
    out.isTerminal ? out.columns - EDGE_COLUMNS : Number.POSITIVE_INFINITY,
  );
  for (const line of fields) out.line(EDGE, ...line);
  if (fields.length > 10 && kind !== "human")
    show(EDGE, styled("bold", `The call above has ${fields.length} lines.`));
  if (kind === "tool" && approval.folder !== "") show(EDGE, "In the folder ", named(approval.folder), ".");
  show(EDGE, effectOf(approval));
  if (kind !== "human") show(EDGE, named(`Why: ${reason}`, "dim"));
  out.line(styled("yellow", "└ "), named(source, "dim"));
}

import type { Review } from "../../workspace/review/review.ts";
import { type Output, styled } from "../terminal.ts";
import { governingPaths, pathList, showStagedTotals } from "../views/staged.ts";

export function showStagedInChat(out: Output, review: Review): void {
  out.line();
  showStagedTotals(out, review);
  if (review.files.length === 0) return;
  const governing = governingPaths(review);
  if (governing.length > 0)
    out.line(styled("yellow", "Governing files, to accept by name: "), pathList(governing));
  out.line(styled("dim", "/diff to read, /apply to review, /undo to take the last turn back."));
}

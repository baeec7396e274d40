import { formatCount } from "../../../display/figures.ts";
import { graphemes } from "../../lines/graphemes.ts";

/** What the cursor steps over: a grapheme, or a whole paste that is shown as its label. */
export type Unit = string | { label: string; text: string };

/** How much may be shown in full. */
export interface Fold {
  characters: number;
  lines: number;
}

export const PASTED: Fold = { characters: 1000, lines: 10 };
/** What was typed or is recalled is there to be edited, unless that would make each key slow. */
export const WRITTEN: Fold = { characters: 4000, lines: 200 };

export function unitsOf(text: string, fold: Fold): Unit[] {
  let lines = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < text.length - 1; at = text.indexOf("\n", at + 1)) lines++;
  if (text.length <= fold.characters && lines <= fold.lines) return graphemes(text);
  const amount = lines > 1 ? `${formatCount(lines)} lines` : `${formatCount(text.length)} characters`;
  return [{ label: `[Pasted ${amount}]`, text }];
}

export function textOf(units: readonly Unit[]): string {
  return units.map((unit) => (typeof unit === "string" ? unit : unit.text)).join("");
}

export function labelOf(unit: Unit): string {
  return typeof unit === "string" ? unit : unit.label;
}

export function isWord(unit: Unit): boolean {
  return typeof unit !== "string" || /^[\p{L}\p{N}_]/u.test(unit);
}

export function isSolid(unit: Unit): boolean {
  return typeof unit !== "string" || /^\S/.test(unit);
}

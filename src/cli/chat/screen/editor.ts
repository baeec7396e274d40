import { LIMITS } from "../../../base/limits.ts";
import { graphemes } from "../../lines/graphemes.ts";
import { editorRows, indexAt, placeOf } from "./editor-rows.ts";
import { isSolid, labelOf, textOf, type Unit } from "./units.ts";

export interface Draft {
  readonly units: readonly Unit[];
  readonly cursor: number;
}

export const EMPTY_DRAFT: Draft = { units: [], cursor: 0 };

/** A run of one of these is undone, or put back, as one. */
type Gesture = "type" | "erase" | "kill" | "other";

/** The text that is being written, and its cursor. It knows nothing of keys or of the terminal. */
export class Editor {
  #draft = EMPTY_DRAFT;
  #undoable: Draft[] = [];
  #killed: readonly Unit[] = [];
  #gesture: Gesture = "other";
  /** The column that moves up and down return to, past shorter rows. */
  #aim: number | undefined;

  get draft(): Draft {
    return this.#draft;
  }

  get cursor(): number {
    return this.#draft.cursor;
  }

  get isEmpty(): boolean {
    return this.#draft.units.length === 0;
  }

  get text(): string {
    return textOf(this.#draft.units);
  }

  /** As it is shown, so with labels for pastes. */
  get before(): string {
    return this.#draft.units.slice(0, this.cursor).map(labelOf).join("");
  }

  /** Begins another text, with nothing to undo. */
  load(draft: Draft): void {
    this.#undoable = [];
    this.#set(draft);
  }

  undo(): void {
    this.#set(this.#undoable.pop() ?? this.#draft);
  }

  moveTo(index: number): void {
    this.#set({ units: this.#draft.units, cursor: this.#within(index) });
  }

  /** Says whether there was a row to move to. */
  moveByRow(step: 1 | -1, columns: number): boolean {
    const rows = editorRows(this.#draft.units, columns);
    const { row, column } = placeOf(rows, this.cursor);
    const target = rows[row + step];
    if (!target) return false;
    const aim = this.#aim ?? column;
    this.moveTo(indexAt(target, aim));
    this.#aim = aim;
    return true;
  }

  /** The end, in this direction, of the units from `from` on that pass the test. */
  scan(step: 1 | -1, passes: (unit: Unit) => boolean, from = this.cursor): number {
    for (let index = from; ; index += step) {
      const unit = this.#draft.units[step > 0 ? index : index - 1];
      if (unit === undefined || !passes(unit)) return index;
    }
  }

  type(units: readonly Unit[]): void {
    // A word at a time is undone.
    if (!units.every(isSolid)) this.#gesture = "other";
    this.replace(this.cursor, units, "type");
  }

  erase(index: number): void {
    this.replace(index, [], "erase");
  }

  kill(index: number): void {
    const killed = this.#draft.units.slice(...this.#range(index));
    if (killed.length === 0) return;
    const earlier = this.#gesture === "kill" ? this.#killed : [];
    this.#killed = index < this.cursor ? [...killed, ...earlier] : [...earlier, ...killed];
    this.replace(index, [], "kill");
  }

  yank(): void {
    this.replace(this.cursor, this.#killed);
  }

  /** Puts `added` in place of all between the cursor and `index`. */
  replace(index: number, added: readonly Unit[], gesture: Gesture = "other"): void {
    const [start, end] = this.#range(index);
    if (start === end && added.length === 0) return;
    if (gesture === "other" || gesture !== this.#gesture) {
      this.#undoable = [...this.#undoable, this.#draft].slice(-LIMITS.undoSteps);
    }
    const { units } = this.#draft;
    const before = joined(units.slice(0, start), added);
    this.#set({ units: before.concat(units.slice(end)), cursor: before.length });
    this.#gesture = gesture;
  }

  #set(draft: Draft): void {
    this.#draft = draft;
    this.#gesture = "other";
    this.#aim = undefined;
  }

  #within(index: number): number {
    return Math.max(0, Math.min(index, this.#draft.units.length));
  }

  #range(index: number): [number, number] {
    return index < this.cursor ? [this.#within(index), this.cursor] : [this.cursor, this.#within(index)];
  }
}

/** An accent, or the rest of an emoji, may arrive after what it belongs to. */
function joined(left: readonly Unit[], right: readonly Unit[]): Unit[] {
  const [last, first] = [left.at(-1), right[0]];
  if (typeof last !== "string" || typeof first !== "string" || first === "\n") return left.concat(right);
  return left.slice(0, -1).concat(graphemes(last + first), right.slice(1));
}

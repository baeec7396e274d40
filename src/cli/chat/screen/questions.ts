import { fit } from "../../lines/fit.ts";
import { lineWidth, wrapLine } from "../../lines/wrap.ts";
import { type Line, styled } from "../../terminal.ts";
import type { Option } from "../screen.ts";
import { edit, stepOf } from "./editing-keys.ts";
import { Editor } from "./editor.ts";
import { type Keystroke, nameOf } from "./keys.ts";
import { editorPicture, type Field } from "./layout.ts";
import { OptionList } from "./option-list.ts";

const ECHO_COLUMNS_MAX = 200;

export interface Answer<Value> {
  value: Value;
  /** Printed after the question. Without it, nothing is printed. */
  shown?: string;
}

export interface Question<Value> {
  readonly text: string;
  /** The person's own words so far. */
  readonly typed?: string;
  field(columns: number): Field;
  /** "stray" is text that can only have been meant for the editor. */
  press(keystroke: Keystroke): Answer<Value> | "stray" | undefined;
}

function heading(text: string, columns: number): Line[] {
  return text.split("\n").flatMap((line) => wrapLine([styled("cyan", line)], columns));
}

export function choiceQuestion<Choice extends string>(
  text: string,
  choices: readonly Choice[],
): Question<Choice> {
  const offered = choices.flatMap((choice, index) => [
    index > 0 ? ", " : " ",
    styled("bold", `[${choice.charAt(0)}]`),
    choice.slice(1),
  ]);
  return {
    text,
    field(columns) {
      const lines = wrapLine([styled("cyan", text), ...offered], columns - 1);
      return { lines, cursor: { row: lines.length - 1, column: lineWidth(lines.at(-1) ?? []) + 1 } };
    },
    press(keystroke) {
      if (keystroke.kind === "key") return undefined;
      const letter = keystroke.kind === "text" ? keystroke.text.toLowerCase() : undefined;
      const value = choices.find((choice) => choice.charAt(0).toLowerCase() === letter);
      return value === undefined ? "stray" : { value, shown: value };
    },
  };
}

export function lineQuestion(text: string): Question<string> {
  const editor = new Editor();
  return {
    text,
    get typed() {
      return editor.text;
    },
    field: (columns) => editorPicture(editor.draft, columns, heading(text, columns)),
    press(keystroke) {
      if (nameOf(keystroke) !== "enter") return void edit(editor, keystroke);
      const value = editor.text.trim();
      return { value, shown: fit(value, ECHO_COLUMNS_MAX) };
    },
  };
}

export function listQuestion<Value>(text: string, options: readonly Option<Value>[]): Question<Value> {
  const editor = new Editor();
  let list = new OptionList(options);
  return {
    text,
    field: (columns) => ({
      ...editorPicture(editor.draft, columns, heading(text, columns)),
      list: (rows) => list.lines(rows),
    }),
    press(keystroke) {
      const name = nameOf(keystroke);
      if (name === "enter") return list.highlighted && { value: list.highlighted.value };
      const step = stepOf(name);
      if (step) return void list.move(step);
      const { units } = editor.draft;
      edit(editor, keystroke);
      if (editor.draft.units !== units) list = new OptionList(narrowed(options, editor.text));
      return undefined;
    },
  };
}

function narrowed<Value>(options: readonly Option<Value>[], query: string): Option<Value>[] {
  const words = query.toLowerCase().split(/\s+/);
  return options.filter(({ label, note = "" }) => {
    const text = `${label} ${note}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

import { widthOf } from "../../lines/fit.ts";
import { wrapLine } from "../../lines/wrap.ts";
import { named, styled } from "../../terminal.ts";
import type { Screen } from "../screen.ts";
import type { SlashCommand } from "./command.ts";

type Entry = [name: string, purpose: string];

const KEYS: Entry[] = [
  ["Enter", "Send; while the agent works, queue"],
  ["Shift-Enter", "A new line. So are Alt-Enter, Ctrl-J, and \\ before Enter"],
  ["Esc", "Interrupt the agent; what it did is kept"],
  ["@", "Attach a file, a folder or an image"],
  ["Shift-Tab", "Plan mode on or off"],
  ["Up, Ctrl-R", "Earlier messages"],
  ["Ctrl-D", "Quit"],
];

const NAME_COLUMNS_MAX = 22;
const PURPOSE_COLUMNS_MIN = 24;

export function showHelp(screen: Screen, commands: readonly SlashCommand[]): void {
  const entries = commands.map(
    ({ name, takes, description }): Entry => [`/${name} ${takes ?? ""}`.trim(), description],
  );
  const widest = Math.max(...entries.map(([name]) => widthOf(name)));
  const nameColumns = Math.min(NAME_COLUMNS_MAX, widest) + 2;
  const isNarrow = screen.columns < nameColumns + PURPOSE_COLUMNS_MIN;
  const linesOf = ([name, purpose]: Entry) => {
    const start = name + " ".repeat(isNarrow ? 2 : Math.max(2, nameColumns - widthOf(name)));
    const indent = " ".repeat(isNarrow ? 2 : nameColumns);
    return wrapLine([named(start, "cyan"), named(purpose)], screen.columns, [indent]);
  };
  screen.print([[styled("bold", "Commands")], ...entries.flatMap(linesOf)]);
  screen.print([[], [styled("bold", "Keys")], ...KEYS.flatMap(linesOf)]);
}

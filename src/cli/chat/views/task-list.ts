import type { Task } from "../../../events/chat-events.ts";
import { fit } from "../../lines/fit.ts";
import { type Line, type Style, styled } from "../../terminal.ts";

const ROWS = 6;
const LOOKS: Record<Task["status"], { mark: string; colour: Style; text: Style[] }> = {
  done: { mark: "✓", colour: "green", text: ["dim"] },
  in_progress: { mark: "▸", colour: "cyan", text: ["bold"] },
  pending: { mark: "☐", colour: "dim", text: [] },
};

export function isUnfinished({ status }: Task): boolean {
  return status !== "done";
}

/** Of a long list, the tasks around the one in hand. */
export function taskLines(tasks: readonly Task[], columns: number): Line[] {
  const inHand = tasks.findIndex(({ status }) => status === "in_progress");
  const focus = inHand >= 0 ? inHand : tasks.findIndex(isUnfinished);
  const start = Math.max(0, Math.min(focus - 1, tasks.length - ROWS));
  const later = tasks.length - start - ROWS;
  const done = tasks.length - tasks.filter(isUnfinished).length;
  const rows = tasks.slice(start, start + ROWS).map(({ status, text }): Line => {
    const look = LOOKS[status];
    const words = fit(text, columns - 4);
    return [
      "  ",
      styled(look.colour, look.mark),
      " ",
      look.text.length > 0 ? styled(look.text, words) : words,
    ];
  });
  const heading = [styled("bold", "Tasks"), styled("dim", ` ${done} of ${tasks.length} done`)];
  return [heading, ...rows, ...(later > 0 ? [[styled("dim", `  … ${later} more`)]] : [])];
}

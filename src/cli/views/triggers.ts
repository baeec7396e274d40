import type { ShownTrigger } from "../../app/triggers/list.ts";
import { fit } from "../lines/fit.ts";
import type { Output } from "../terminal.ts";
import { localTime } from "./format.ts";
import { showTable } from "./table.ts";

const NOTE_CHARACTERS = 1000;
const CELL_CHARACTERS = 100;

/** Reasons go below the table, where no window cuts them short. */
export function showTriggerTable(out: Output, triggers: readonly ShownTrigger[]): void {
  showTable(out, triggers, [
    ["WORKFLOW", ({ workflow }) => fit(workflow, CELL_CHARACTERS)],
    ["KIND", ({ kind }) => kind ?? "-"],
    ["STATE", ({ state }) => state],
    ["PROJECT", ({ project }) => project],
    ["NEXT", ({ next_tick }) => (next_tick ? localTime(next_tick) : "-")],
    [
      "LAST",
      ({ last }) => (last ? [localTime(last.at), last.outcome, last.run_id ?? ""].join(" ").trim() : "-"),
    ],
    ["ON", ({ cron, timezone, path }) => (cron ? `${cron} (${timezone})` : (path ?? "-"))],
  ]);
  const notes = triggers.flatMap(({ workflow, kind, reason, last }) => [
    ...(reason ? [`The ${kind ?? "workflow"} ${workflow} is blocked: ${reason}`] : []),
    ...(last?.reason
      ? [
          `The last ${kind === "schedule" ? "tick" : "delivery"} of ${workflow} started no run: ${last.reason}`,
        ]
      : []),
  ]);
  if (notes.length > 0) out.line("");
  for (const note of new Set(notes)) out.line(fit(note, NOTE_CHARACTERS));
}

import { count } from "../../../base/wording.ts";
import type { EventOf } from "../../../events/schema.ts";
import { TASKS_TOOL } from "../../../policy/tool-rules.ts";
import { fit } from "../../lines/fit.ts";
import { clipLine } from "../../lines/wrap.ts";
import { type Line, type Span, styled } from "../../terminal.ts";
import { formatCost } from "../../views/format.ts";
import { STATUS_LABELS } from "../../views/run-summary.ts";
import { callLine, resultLines } from "./call-lines.ts";

const ROWS = 8;

interface Child {
  calls: number;
  latest: string;
  ending?: EventOf<"child_finished">;
}

/** The tool calls that are under way, and the child agents that some of them have started. */
export class RunningCalls {
  readonly #calls = new Map<string, EventOf<"tool_call">>();
  readonly #children = new Map<string, Child>();

  start(call: EventOf<"tool_call">): void {
    this.#calls.set(call.call_id, call);
  }

  follow(event: EventOf<"child_started" | "child_call" | "child_finished">): void {
    const child = this.#children.get(event.call_id) ?? { calls: 0, latest: "starting" };
    this.#children.set(event.call_id, child);
    if (event.type === "child_finished") child.ending = event;
    if (event.type !== "child_call") return;
    child.calls++;
    child.latest = `${event.verdict === "deny" ? "⊘ " : ""}${event.name} ${event.summary}`;
  }

  finish(result: EventOf<"tool_result">, columns: number): Line[] {
    const call = this.#calls.get(result.call_id);
    const child = this.#children.get(result.call_id);
    this.#calls.delete(result.call_id);
    this.#children.delete(result.call_id);
    // The task list shows what it did.
    if (result.name === TASKS_TOOL && result.outcome === "done") return [];
    if (!child?.ending) return resultLines(call, result, columns);
    const { status, usage } = child.ending;
    const summary = `${STATUS_LABELS[status]} · ${count(child.calls, "call")} · ${formatCost(usage)}`;
    const heading = resultLines(call, status === "completed" ? { ...result, summary: "" } : result, columns);
    return [...heading, beneath(summary, columns)];
  }

  /** Few calls leave room for a child's latest call on a row of its own. */
  lines(spinner: Span, columns: number): Line[] {
    const calls = [...this.#calls.values()].filter(({ name }) => name !== TASKS_TOOL);
    const isRoomy = calls.length * 2 <= ROWS;
    const rows = calls.slice(0, ROWS).flatMap(({ call_id, name, summary }) => {
      const latest = this.#children.get(call_id)?.latest;
      if (!latest || !isRoomy) return [callLine(spinner, name, summary, latest ?? "", columns)];
      return [callLine(spinner, name, summary, "", columns), beneath(latest, columns)];
    });
    return calls.length > ROWS ? [...rows, [styled("dim", `  … ${calls.length - ROWS} more`)]] : rows;
  }

  clear(): void {
    this.#calls.clear();
    this.#children.clear();
  }
}

function beneath(text: string, columns: number): Line {
  return clipLine([styled("dim", `  └ ${fit(text, columns)}`)], columns);
}

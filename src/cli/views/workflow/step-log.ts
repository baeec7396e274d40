import { LIMITS } from "../../../base/limits.ts";
import type { SessionEvent } from "../../../events/schema.ts";
import type { StepKind } from "../../../workflows/definition/types.ts";
import { hasFailed, type Trace } from "../../../workflows/progress.ts";
import type { StepNode } from "../../../workflows/step-tree.ts";
import { fit } from "../../lines/fit.ts";
import type { Output } from "../../terminal.ts";
import { factsOf, markOf } from "./step-line.ts";

const PROGRESS_EVERY_MS = 10_000;
const LINE_COLUMNS_MAX = 300;

export type StepEvent = Extract<SessionEvent, { type: "step_started" | "step_waiting" | "step_finished" }>;

export function isOfStep(event: SessionEvent): event is StepEvent {
  return event.type === "step_started" || event.type === "step_waiting" || event.type === "step_finished";
}

/** The outermost fan-out that a step is in, or else the step. */
export function outsideItems(path: string): string {
  return path.split("[", 1)[0] as string;
}

/** A run as plain lines. A fan-out gets one now and then, and one for each of its first few failures. */
export class StepLog {
  /** By the path of each fan-out that is under way. */
  readonly #told = new Map<string, { atMs: number; failures: number }>();

  constructor(private readonly out: Output) {}

  /** `trace` is that of `outsideItems(event.step)`, after the event. */
  show(event: StepEvent, trace: Trace | undefined): void {
    const { step, kind, attempt, at } = event;
    const fanOut = outsideItems(step);
    if (fanOut === step) {
      if (event.type === "step_finished") this.#told.delete(step);
      this.#line(step, kind, trace, at);
    } else if (event.type === "step_finished") {
      const told = this.#told.get(fanOut) ?? { atMs: Date.parse(at), failures: 0 };
      this.#told.set(fanOut, told);
      const failure = { state: event.status, attempt, started_at: at, error: event.error };
      if (hasFailed(failure) && told.failures++ < LIMITS.shownItems) this.#line(step, kind, failure, at);
      if (Date.parse(at) - told.atMs < PROGRESS_EVERY_MS || trace?.state !== "running") return;
      told.atMs = Date.parse(at);
      this.#line(fanOut, "for_each", trace, at);
    }
  }

  #line(path: string, kind: string, trace: Trace | undefined, at: string): void {
    if (!trace) return;
    const { total, tally } = trace;
    const counts = { done: tally?.done ?? 0, failed: tally?.failed ?? 0, running: 0, waiting: 0 };
    const items = total === undefined ? undefined : { total, ...counts };
    const node: StepNode = { ...trace, path, kind: kind as StepKind, items, steps: trace.within && [] };
    const text = [path, ...factsOf(node, Date.parse(at))].join(" · ");
    this.out.line(markOf(node), " ", fit(text, LINE_COLUMNS_MAX));
  }
}

// How far a run has got, folded from its events. It holds no output, and forgets an item once it is done.
import { LIMITS } from "../base/limits.ts";
import { clipMiddle } from "../base/wording.ts";
import type { EventOf, SessionEvent } from "../events/schema.ts";

type Waiting = Pick<EventOf<"step_waiting">, "until" | "signal" | "approvals"> & {
  reason: EventOf<"step_waiting">["reason"] | "retry";
};

/** What is known of a step's latest attempt. */
export interface Trace extends Group {
  state: "running" | "waiting" | EventOf<"step_finished">["status"];
  attempt: number;
  started_at: string;
  ended_at?: string;
  waiting?: Waiting;
  error?: { message: string; remedy: string };
  child?: string;
  total?: number;
}

/** A workflow's steps by `/ID`, a fan-out's items by `[INDEX]`, or the run's compensations by path. */
export interface Group {
  within?: Record<string, Trace>;
  /** Only for items and compensations. `kept` counts the failed ones that `within` still has. */
  tally?: { done: number; failed: number; kept: number };
}

/** Plain JSON, so that it can be stored and carried on from. */
export interface Progress {
  /** Of the last event that it has taken in. */
  seq: number;
  steps: Group;
  compensations: Group;
}

export const COMPENSATE = ":compensate";

export function noProgress(): Progress {
  return { seq: 0, steps: {}, compensations: {} };
}

/** `/ID`, `[INDEX]` and `:compensate`. */
export function segmentsOf(path: string): string[] {
  return `/${path}`.split(/(?=[/[:])/);
}

export function hasFailed({ state }: { state: string }): boolean {
  return state === "failed" || state === "refused" || state === "limit";
}

/** Takes in the next of the run's own events. */
export function advance(progress: Progress, event: SessionEvent): void {
  if (event.seq <= progress.seq) return;
  progress.seq = event.seq;
  if (event.type === "step_started") {
    const { trace } = open(progress, event, event.attempt);
    trace.total = event.items;
    trace.child = event.child ?? trace.child;
  } else if (event.type === "step_waiting") {
    const { reason, until, signal, approvals } = event;
    const { trace } = open(progress, event, event.attempt);
    trace.state = "waiting";
    trace.waiting = { reason, until, signal, approvals };
  } else if (event.type === "timer_set" && event.purpose === "retry") {
    const lastAttempt = Number(/#(\d+) retry$/.exec(event.timer)?.[1]);
    const { trace } = open(progress, event, lastAttempt + 1);
    trace.state = "waiting";
    trace.waiting = { reason: "retry", until: event.until };
  } else if (event.type === "step_finished") finish(progress, event);
}

/** A compensation may come long after its item was forgotten, so it is kept apart from its step. */
function placeOf(progress: Progress, path: string) {
  const cut = path.lastIndexOf(COMPENSATE);
  const compensation = cut === -1 ? "" : path.slice(0, cut + COMPENSATE.length);
  const keys = compensation
    ? [compensation, ...segmentsOf(path.slice(compensation.length)).slice(1)]
    : segmentsOf(path);
  const key = keys.pop() as string;
  let group = compensation ? progress.compensations : progress.steps;
  for (const above of keys) group = group.within?.[above] ?? {};
  if (!key.startsWith("/")) group.tally ??= { done: 0, failed: 0, kept: 0 };
  group.within ??= {};
  return { within: group.within, tally: group.tally, key };
}

export function traceAt(progress: Progress, path: string): Trace | undefined {
  const { within, key } = placeOf(progress, path);
  return within[key];
}

function open(progress: Progress, { step, at }: { step: string; at: string }, attempt: number) {
  const { within, tally, key } = placeOf(progress, step);
  const earlier = within[key];
  // Only what has failed is tried again, so that is what a forgotten attempt did.
  if (tally && (earlier ? hasFailed(earlier) : attempt > 1 && tally.failed > 0)) {
    tally.failed--;
    if (earlier) tally.kept--;
  }
  const trace: Trace = earlier ?? { state: "running", attempt, started_at: at };
  if (earlier) Object.assign(trace, { state: "running", attempt, ended_at: undefined, waiting: undefined });
  within[key] = trace;
  return { trace, within, tally, key };
}

function finish(progress: Progress, event: SessionEvent & EventOf<"step_finished">): void {
  const { trace, within, tally, key } = open(progress, event, event.attempt);
  const { status, error, at } = event;
  trace.state = status;
  trace.ended_at = at;
  trace.error = error && { ...error, message: clipMiddle(error.message, LIMITS.shownErrorCharacters) };
  // Cancelled items need not be forgotten, since there are no more of them than ran at once.
  if (!tally || status === "cancelled") return;
  tally[error ? "failed" : "done"]++;
  const isEarlyCompensation = !error && key.endsWith(COMPENSATE) && tally.done <= LIMITS.shownItems;
  if (error && tally.kept < LIMITS.shownItems) tally.kept++;
  else if (!isEarlyCompensation) delete within[key];
}

/** The first few names. */
export function awaitedSignals({ steps, compensations }: Progress): string[] {
  const namesIn = ({ within = {} }: Group): string[] =>
    Object.values(within).flatMap((trace) => trace.waiting?.signal ?? namesIn(trace));
  return [...new Set([steps, compensations].flatMap(namesIn))].slice(0, LIMITS.pageItems);
}

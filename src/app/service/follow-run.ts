import { lastSeqOf } from "../../events/last-seq.ts";
import { readLast } from "../../events/read-events.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { hasEnded, readRun } from "../../workflows/embedded/records.ts";
import type { Service } from "./service.ts";

type Result = Extract<SessionEvent, { type: "result" }>;

export interface Following {
  afterSeq: number;
  /** `wait` also ends where the run is paused, or can go no further without an answer or a signal. */
  until: "wait" | "end";
  signal: AbortSignal;
}

/** A run's events, and last its result. Each shift logs one, and those that the run goes on from are left out. */
export async function* followRun(
  service: Service,
  id: string,
  following: Following,
): AsyncGenerator<SessionEvent> {
  const { until, signal } = following;
  // In a library, nobody else would take up a run that an earlier process left.
  const run = await readRun(service.app.store, id);
  if (run && !hasEnded(run)) service.supervisor.wake(id);
  // Whatever the position, the run's last result must be met, or the stream would never end.
  const afterSeq = Math.min(following.afterSeq, await lastSeqOf(service.app.store, id));
  const last = await readLast(service.app.store, id, "result");
  if (last && last.seq <= afterSeq && (await isFinal(service, last, "end"))) return yield last;
  for await (const event of service.feed.follow(id, afterSeq, signal)) {
    if (event.type !== "result") yield event;
    else if (await isFinal(service, event, until)) return yield event;
  }
}

async function isFinal({ app, supervisor }: Service, result: Result, until: Following["until"]) {
  const { id, seq, approvals = [], signals = [] } = result;
  // In this order: a run that goes on between the reads then fails one of them.
  const isDue = await supervisor.isDue(id);
  const run = await readRun(app.store, id);
  if (!run || (await readLast(app.store, id, "result"))?.seq !== seq) return false;
  if (hasEnded(run)) return true;
  if (until === "end" || isDue) return false;
  return run.status === "paused" || (run.status === "waiting" && approvals.length + signals.length > 0);
}

import { DAY_MS } from "../../../base/day.ts";
import { hasEnded, readRun } from "../../../workflows/embedded/records.ts";
import type { Service } from "../../service/service.ts";
import type { Call, Duty } from "../duty.ts";
import type { Temporal } from "../temporal.ts";
import type { Next, RunInput } from "../workflows/run.ts";

/** So that the workflow of a run that was ended elsewhere ends too. */
const LONGEST_SLEEP_MS = DAY_MS;
/** How soon a run that another process holds is looked at again. */
const HELD_MS = 1000;

/** A shift with a run, for as long as it has something to do. */
export function runDuties(service: Service, temporal: Temporal): Duty<string>[] {
  const { supervisor } = service;
  const slots = service.settings.max_runs;
  const name = (duty: RunInput["duty"]) => duty;

  async function work(id: string, { signal, isRetry }: Call): Promise<Next> {
    // The last try's workflow may be on the queue of a dead worker, and this one may start none in its place.
    if (isRetry && !(await supervisor.isHeld(id))) await endShift(temporal, id);
    await supervisor.workOn(id, signal);
    return nextOf(service, id);
  }

  async function cancel(id: string, { signal }: Call): Promise<Next> {
    const isAsked = async () => (await readRun(service.app.store, id))?.cancel_requested === 1;
    if (await isAsked()) await supervisor.workOn(id, signal);
    if (await isAsked()) return nextOf(service, id);
    // Its own workflow times any wait of a compensation's, or else can end.
    const own = temporal.idOf("run", id);
    await temporal.ask((client) => client.workflow.getHandle(own).signal("nudge")).catch(() => {});
    return { when: "never" };
  }

  return [
    { name: name("run"), slots, perform: work },
    { name: name("cancel"), slots, perform: cancel },
  ];
}

async function endShift(temporal: Temporal, id: string): Promise<void> {
  const workflowId = temporal.idOf("shift", id);
  await temporal.ask((client) => client.workflow.getHandle(workflowId).terminate()).catch(() => {});
}

async function nextOf({ app, supervisor }: Service, id: string): Promise<Next> {
  const later = (ms: number, isStalled = false): Next => ({
    when: "later",
    inMs: Math.min(Math.max(1, ms), LONGEST_SLEEP_MS),
    isStalled,
  });
  if (await supervisor.isDue(id)) {
    if (await supervisor.isHeld(id)) return later(HELD_MS);
    const setback = supervisor.setbacks.get(id);
    return setback ? later(setback.retryAtMs - Date.now(), true) : { when: "now" };
  }
  const run = await readRun(app.store, id);
  if (!run || hasEnded(run) || run.status === "paused" || !run.sandboxed) return { when: "never" };
  return later(run.wake_at === null ? LONGEST_SLEEP_MS : Date.parse(run.wake_at) - Date.now());
}

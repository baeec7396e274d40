import { setImmediate as nextTurn } from "node:timers/promises";
import { asHostFault, errorText } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import type { Store } from "../../store/store.ts";
import type { ScheduleTrigger } from "../../workflows/definition/types.ts";
import { UNIT_MS } from "../../workflows/time.ts";
import { tickEvent } from "../../workflows/triggers/event.ts";
import { Schedule } from "../../workflows/triggers/schedule.ts";
import type { Service } from "../service/service.ts";
import { startedIn } from "../service/workflow-files.ts";
import { listSources, type Source, STORED, type Trigger, triggersOf } from "./catalogue.ts";
import { forgetOldDeliveries } from "./deliveries.ts";
import { keyText, readTrigger, type TriggerRecord, updateTrigger, writeTrigger } from "./records.ts";
import { type NoRun, Overlap, recordNoRun, startFor, Taken } from "./start.ts";

const POLL_MS = 500;

export function startTriggers(service: Service): void {
  const scheduler = new Scheduler(service);
  service.every(POLL_MS, () => scheduler.poll());
  service.every(UNIT_MS.m, () => forgetOldDeliveries(service.app.store));
}

interface Watch {
  digest: string;
  schedule: Schedule;
  /** No tick comes in this time, so a schedule that is not due costs no matching. */
  quiet: { from: number; until: number };
}

/** Starts the runs of a server's schedules. Any number may share a store, which alone says who has a tick. */
class Scheduler {
  #watches: Map<string, Watch> | undefined;
  #told = new Set<string>();

  constructor(private readonly service: Service) {}

  async poll(): Promise<void> {
    const { app, closing } = this.service;
    // Before the definitions, so that a schedule which another server has just seen is not taken for one that is gone.
    const records = await this.#readRecords();
    const sources = await listSources(this.service);
    this.#tellObstacles(sources);
    const live = sources.flatMap(triggersOf).filter(({ kind, obstacle }) => kind === "schedule" && !obstacle);
    const watches = new Map(live.map((trigger) => [keyText(trigger), this.#watchFor(trigger)]));
    // One that comes back is as new, and so makes up for no tick of the time between.
    for (const [key, record] of records) {
      const isGone = !watches.has(key) && (this.#watches?.has(key) ?? true);
      if (isGone) await writeTrigger(app.store, record, { schedule: null });
    }
    this.#watches = watches;
    const faults: unknown[] = [];
    for (const trigger of live) {
      if (closing.aborted) return;
      const key = keyText(trigger);
      await this.#attend(trigger, watches.get(key) as Watch, records.get(key)).catch((error) =>
        faults.push(error),
      );
    }
    if (faults.length > 0) throw faults[0];
  }

  async #readRecords(): Promise<Map<string, TriggerRecord>> {
    const seen = this.service.app.store.selectFrom("triggers").selectAll().where("schedule", "is not", null);
    const records = await seen.where("folder", "in", [STORED, startedIn(this.service)]).execute();
    return new Map(records.map((record) => [keyText(record), record]));
  }

  #tellObstacles(sources: readonly Source[]): void {
    const lines = sources.flatMap(({ tenant, workflow, obstacle }) =>
      obstacle ? [`The workflow ${workflow} of project ${tenant} triggers nothing. ${obstacle}`] : [],
    );
    for (const line of lines) if (!this.#told.has(line)) this.service.app.warn(line);
    this.#told = new Set(lines);
  }

  #watchFor(trigger: Trigger): Watch {
    const terms = trigger.on.schedule as ScheduleTrigger;
    const digest = sha256(JSON.stringify(terms));
    const known = this.#watches?.get(keyText(trigger));
    return known?.digest === digest
      ? known
      : { digest, schedule: new Schedule(terms), quiet: { from: 0, until: 0 } };
  }

  async #attend(trigger: Trigger, watch: Watch, record: TriggerRecord | undefined): Promise<void> {
    const now = Date.now();
    if (record?.schedule !== watch.digest) return noteSchedule(this.service.app.store, trigger, watch.digest);
    const after = Math.max(Date.parse(record.since), Date.parse(record.tick || record.since));
    if (after - now > LIMITS.clockBackSeconds * 1000) return this.#startAfresh(trigger, now);
    // What was worked out before the clock went back no longer holds.
    if (record.paused || (watch.quiet.from <= now && now < watch.quiet.until)) return;
    const tick = watch.schedule.latest(after, now);
    if (tick !== undefined) await this.#answer(trigger, watch, tick, now);
    watch.quiet = { from: now, until: watch.schedule.next(now) };
    await nextTurn();
  }

  /** A clock that was far ahead would otherwise silence the schedule until that time came again. */
  async #startAfresh(trigger: Trigger, now: number): Promise<void> {
    const { app } = this.service;
    await writeTrigger(app.store, trigger, { since: new Date(now).toISOString(), tick: "" });
    app.warn(
      `The clock has gone back, so the schedule of ${trigger.workflow} in project ${trigger.tenant} starts afresh.`,
    );
  }

  async #answer(trigger: Trigger, { digest }: Watch, tick: number, now: number): Promise<void> {
    const { app } = this.service;
    const target = new Date(tick).toISOString();
    const claim = (store: Store) => claimTick(store, trigger, digest, target);
    const isMissed = now - tick > LIMITS.tickLateSeconds * 1000;
    const noRun =
      isMissed && trigger.on.schedule?.missed === "skip"
        ? { outcome: "skipped" as const, reason: `The tick at ${target} was missed.` }
        : await this.#start(trigger, tick, claim);
    if (!noRun || !(await claim(app.store))) return;
    await recordNoRun(app, trigger, { ...noRun, target });
    if (noRun.outcome === "refused") {
      app.warn(
        `The schedule of ${trigger.workflow} in project ${trigger.tenant} started no run. ${noRun.reason}`,
      );
    }
  }

  async #start(trigger: Trigger, tick: number, claim: (store: Store) => Promise<boolean>) {
    try {
      await startFor(this.service, trigger, tickEvent(tick), { claim });
      return undefined;
    } catch (error) {
      if (error instanceof Taken || this.service.closing.aborted) return undefined;
      // A full disk or a busy store is no answer to the tick, which stays to be claimed.
      if (asHostFault(error)) throw error;
      return {
        outcome: error instanceof Overlap ? "skipped" : "refused",
        reason: errorText(error),
      } satisfies NoRun;
    }
  }
}

/** False if it has been claimed, or if the schedule has been paused or changed since it was read. */
async function claimTick(store: Store, trigger: Trigger, digest: string, tick: string): Promise<boolean> {
  const { numUpdatedRows } = await updateTrigger(store, trigger)
    .set({ tick })
    .where("tick", "<", tick)
    .where("since", "<", tick)
    .where("schedule", "=", digest)
    .where("paused", "=", 0)
    .executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** Another server may have seen it since the records were read, and a later `since` could lose a tick. */
function noteSchedule(store: Store, trigger: Trigger, digest: string): Promise<void> {
  return store.transaction().execute(async (transaction) => {
    if ((await readTrigger(transaction, trigger))?.schedule === digest) return;
    await writeTrigger(transaction, trigger, { schedule: digest, since: new Date().toISOString() });
  });
}

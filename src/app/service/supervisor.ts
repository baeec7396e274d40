import { once, setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { errorText } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { FairQueue } from "../../sessions/fair-queue.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { heldAmong, isLocked } from "../../store/locks.ts";
import type { MakeDecider } from "../../workflows/embedded/decider.ts";
import { selectDue } from "../../workflows/embedded/records.ts";
import { type Due, Outbox } from "../engine/runs/outbox.ts";
import { type Claim, holderToMakeWay } from "./fair-share.ts";
import type { RunObserver } from "./observers.ts";
import type { Service } from "./service.ts";

/** How many are taken up before other work gets the thread: a few milliseconds' worth. */
const RUNS_AT_ONCE = 100;

interface Taken extends Claim {
  isForCancel: boolean;
  /** Has it give up its slot once the steps under way have finished. */
  leave: AbortController;
  /** Never rejects. */
  done: Promise<void>;
}

/** A run that could not be worked on. */
interface Setback {
  failures: number;
  retryAtMs: number;
  wasCancelled: boolean;
  message: string;
  remedy: string;
}

/**
 * Takes up each run that has something to do and that nobody holds. A run that only waits is in no memory. With
 * Temporal it only reports such runs there, and a worker's supervisor works on those that Temporal hands it.
 */
export class Supervisor {
  readonly observers: RunObserver[] = [];
  readonly setbacks = new Map<string, Setback>();
  /** Where the interpreter of a shift runs, if not in this thread. */
  findDecider: () => Promise<MakeDecider | undefined> = async () => undefined;
  readonly #outbox: Outbox | undefined;
  readonly #taken = new Map<string, Taken>();
  /** Cancellations have slots of their own, so that a full server can be relieved. */
  readonly #queues: Record<"work" | "cancel", FairQueue>;
  /** In a library, the runs that its caller has acted on or followed. A server has every run but those. */
  readonly #adopted: Set<string> | undefined;
  readonly #stop = new AbortController();

  constructor(private readonly service: Service) {
    const limits = { slots: service.settings.max_runs, waitingPerTenant: Number.POSITIVE_INFINITY };
    this.#queues = { work: new FairQueue(limits), cancel: new FairQueue(limits) };
    // Each shift listens.
    setMaxListeners(0, this.#stop.signal);
    service.closing.addEventListener("abort", () => {
      for (const { leave } of this.#taken.values()) leave.abort();
    });
    this.#adopted = service.role === "library" ? new Set() : undefined;
    this.#outbox = service.temporal && new Outbox(service.temporal);
  }

  get isFull(): boolean {
    return this.#queues.work.running >= this.service.settings.max_runs;
  }

  isHeld(id: string): Promise<boolean> {
    return isLocked(this.service.app.store, sessionLockName(id));
  }

  /** The runs that are this process's to take up now. No run that has been out of the sandbox ever is. */
  selectDue() {
    const due = selectDue(this.service.app.store).where("sandboxed", "=", 1);
    if (this.#adopted) return due.where("tenant", "=", LOCAL_TENANT);
    return due.where(({ eb, or }) => or([eb("tenant", "is", null), eb("tenant", "!=", LOCAL_TENANT)]));
  }

  async isDue(id: string): Promise<boolean> {
    if (this.#adopted?.has(id) === false) return false;
    return (await this.#selectIds().where("runs.id", "=", id).executeTakeFirst()) !== undefined;
  }

  /** Something has come for this run. If it cannot be looked at now, a sweep finds it. */
  wake(id: string): void {
    this.#adopted?.add(id);
    this.#takeUp(this.#selectIds().where("runs.id", "=", id).execute()).catch(() => {});
  }

  /** The next `wake` does not wait for a run that has stalled. */
  hurry(id: string): void {
    this.setbacks.delete(id);
    this.#outbox?.forget(id);
  }

  /** Gives a shift to a run that Temporal has placed here, if it is due and there is room. At `unwanted`, it makes way. */
  async workOn(id: string, unwanted: AbortSignal): Promise<void> {
    const run = await this.#selectIds().where("runs.id", "=", id).executeTakeFirst();
    if (!run || unwanted.aborted || !this.#mayTake(run)) return;
    // It waits in Temporal's queue, where any worker can take it.
    if (this.isFull && !run.cancel_requested) return;
    const { leave, done } = this.#enqueue(run);
    unwanted.addEventListener("abort", () => leave.abort());
    await done;
  }

  async sweep(): Promise<void> {
    if (this.#adopted?.size === 0) return;
    const due = await this.#selectIds().orderBy("created_at").execute();
    const ids = new Set(due.map(({ id }) => id));
    for (const id of this.setbacks.keys()) if (!ids.has(id)) this.setbacks.delete(id);
    this.#outbox?.keepOnly(ids);
    const free = await this.#takeUp(due);
    // Unlike a turn, a run may have work for ever.
    const staying = [...this.#taken.values()].filter((run) => !run.isForCancel && !run.leave.signal.aborted);
    const queuedThere = this.#outbox && this.isFull ? free.filter(wantsSlot) : [];
    holderToMakeWay(staying, queuedThere.map(tenantOf))?.leave.abort();
  }

  /** Why a run is waiting for its next try, if it is. */
  setbackOf(id: string): Setback | undefined {
    return this.#taken.get(id)?.place.hasSlot ? undefined : this.setbacks.get(id);
  }

  /** The run has ended. */
  forget(id: string): void {
    this.#adopted?.delete(id);
  }

  /** Steps under way may finish until `deadline`, and no more are started. The runs are left for the next process. */
  async drain(deadline: AbortSignal): Promise<void> {
    const taken = [...this.#taken.values()];
    for (const { place } of taken) if (!place.hasSlot) place.leave();
    const all = Promise.all(taken.map(({ done }) => done));
    if (!deadline.aborted) await Promise.race([all, once(deadline, "abort")]);
    this.#stop.abort();
    await all;
  }

  #selectIds() {
    return this.selectDue()
      .clearSelect()
      .select(["runs.id", "tenant", "status", "cancel_requested", "skip_compensation"])
      .select(["nudges", "wake_at", "stalled"]);
  }

  /** Gives those that nobody held. */
  async #takeUp(due: Due[] | Promise<Due[]>): Promise<Due[]> {
    const free: Due[] = [];
    const wanted = (await due).filter((run) => this.#isWanted(run));
    const names = wanted.map(({ id }) => sessionLockName(id));
    const held = await heldAmong(this.service.app.store, names);
    for (const run of wanted) {
      if (held.has(sessionLockName(run.id)) || !this.#isWanted(run)) continue;
      if (this.#outbox) await this.#outbox.tell(run);
      else this.#enqueue(run);
      free.push(run);
      if (free.length % RUNS_AT_ONCE === 0) await nextTurn();
    }
    return free;
  }

  #mayTake({ id, cancel_requested }: Due): boolean {
    if (this.service.closing.aborted || this.#adopted?.has(id) === false) return false;
    const taken = this.#taken.get(id);
    return !taken || (cancel_requested === 1 && !taken.isForCancel && !taken.place.hasSlot);
  }

  #isWanted(run: Due): boolean {
    const { id, cancel_requested } = run;
    if (!this.#mayTake(run)) return false;
    if (this.#taken.has(id)) return true;
    const setback = this.setbacks.get(id);
    return !setback || setback.retryAtMs <= Date.now() || (cancel_requested === 1 && !setback.wasCancelled);
  }

  #enqueue(run: Due): Taken {
    const { id } = run;
    const isForCancel = run.cancel_requested === 1;
    const leave = new AbortController();
    this.#taken.get(id)?.place.leave();
    const tenant = tenantOf(run);
    const place = this.#queues[isForCancel ? "cancel" : "work"].enter(tenant);
    const work = async () => {
      await place.settled;
      // The store answers at once, so runs that stall would follow each other with no pause.
      await nextTurn();
      if (!place.hasSlot || this.service.closing.aborted) return false;
      const { attend } = await import("./attend.ts");
      const [signal, draining] = [this.#stop.signal, leave.signal];
      return attend(this.service, id, { signal, draining, ifStopped: this.#adopted ? "paused" : "running" });
    };
    const end = (isWorthAnotherLook: boolean) => {
      place.leave();
      if (this.#taken.get(id)?.place !== place) return;
      this.#taken.delete(id);
      // An answer may have come just as it was being left.
      if (isWorthAnotherLook && !this.#outbox) this.wake(id);
    };
    const done = work().then(end, (error) => {
      this.setBack(id, isForCancel, { message: errorText(error), remedy: "" });
      end(false);
    });
    const taken = { tenant, place, isForCancel, leave, done };
    this.#taken.set(id, taken);
    return taken;
  }

  /** Doubles the pause before the run's next try. */
  setBack(id: string, wasCancelled: boolean, { message, remedy }: Pick<Setback, "message" | "remedy">): void {
    const failures = (this.setbacks.get(id)?.failures ?? 0) + 1;
    const retryAtMs = Date.now() + Math.min(2 ** (failures - 1), LIMITS.runRetrySeconds) * 1000;
    this.setbacks.set(id, { failures, retryAtMs, wasCancelled, message, remedy });
  }
}

/** A cancellation has slots of its own, and a run that stalled under way may be waiting for its next try. */
function wantsSlot({ status, cancel_requested, stalled }: Due): boolean {
  return !cancel_requested && (status === "queued" || stalled === null);
}

/** The runs of the command line take their turns as one more tenant. */
function tenantOf({ tenant }: Due): string {
  return tenant ?? "";
}

import type { RunRecord } from "../../../workflows/embedded/records.ts";
import type { Temporal } from "../temporal.ts";
import type { RunInput } from "../workflows/run.ts";

export type Due = Pick<
  RunRecord,
  "id" | "tenant" | "status" | "cancel_requested" | "skip_compensation" | "nudges" | "wake_at" | "stalled"
>;

/** How often a run that is still due is started again, in case its workflow was terminated or lost. */
const REMIND_MS = 30_000;

/**
 * Tells Temporal of the runs that the store says are due. The store keeps saying so until a worker has acted, so
 * nothing is lost while Temporal is away; and a workflow's id is its run's, so to tell it twice does no harm.
 */
export class Outbox {
  readonly #told = new Map<string, { reason: string; atMs: number }>();
  #hasJustFailed = false;

  constructor(private readonly temporal: Temporal) {}

  async tell(run: Due): Promise<void> {
    const { temporal } = this;
    const { id } = run;
    const [reason, earlier] = [reasonOf(run), this.#told.get(id)];
    const isNews = earlier?.reason !== reason;
    if (!isNews && Date.now() < earlier.atMs + REMIND_MS) return;
    const duty = run.cancel_requested ? "cancel" : "run";
    const options = {
      ...temporal.startOptions(duty, id, run.tenant),
      args: [{ id, duty, placement: temporal.placement } satisfies RunInput],
    };
    this.#told.set(id, { reason, atMs: Date.now() });
    try {
      await temporal.ask<unknown>(({ workflow }) =>
        isNews
          ? workflow.signalWithStart("run", { ...options, signal: "nudge" })
          : workflow.start("run", options),
      );
      this.#hasJustFailed = false;
    } catch (error) {
      this.forget(id);
      // One slow answer is no outage.
      if (this.#hasJustFailed) throw error;
      this.#hasJustFailed = true;
    }
  }

  /** The next time that the run is due, that is news. */
  forget(id: string): void {
    this.#told.delete(id);
  }

  keepOnly(ids: ReadonlySet<string>): void {
    for (const id of this.#told.keys()) if (!ids.has(id)) this.forget(id);
  }
}

/** A workflow takes only so many signals, and one that is queued for a slot needs none. */
function reasonOf({ status, cancel_requested, skip_compensation, nudges, wake_at }: Due): string {
  if (cancel_requested) return `cancel ${skip_compensation}`;
  return status === "waiting" ? `waiting ${nudges} ${wake_at}` : "work";
}

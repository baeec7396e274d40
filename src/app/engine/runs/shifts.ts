import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "@temporalio/activity";
import type { WorkerOptions } from "@temporalio/worker";
import { errorText } from "../../../base/errors.ts";
import { newId } from "../../../base/ids.ts";
import { LIMITS } from "../../../base/limits.ts";
import type { Session } from "../../../sessions/session.ts";
import type { MakeDecider } from "../../../workflows/embedded/decider.ts";
import type { Report, StepCall } from "../../../workflows/temporal/messages.ts";
import { Relay } from "../../../workflows/temporal/relay.ts";
import type { App } from "../../app.ts";
import { activityOf } from "../activity.ts";
import { Pass } from "../duty.ts";
import { WORKFLOW_BUNDLE } from "../pollers.ts";
import type { Temporal } from "../temporal.ts";
import type { ShiftCall, ShiftInput } from "../workflows/shift.ts";
import { pageCodec, type Reference } from "./page-codec.ts";

const RESTART_MS = 1000;

/** The shifts of this process. Each has its interpreter in a workflow, on the process's own task queue. */
export class Shifts {
  readonly #relays = new Map<string, Relay>();
  readonly #workflows = new Set<Promise<unknown>>();

  constructor(
    private readonly app: App,
    private readonly temporal: Temporal,
    private readonly ownQueue: string,
  ) {}

  /** For the poller of that queue. */
  get options() {
    const relays = this.#relays;
    const report = (_info: unknown, shift: string, given: Report) => relays.get(shift)?.take(given);
    return {
      taskQueue: this.ownQueue,
      workflowBundle: WORKFLOW_BUNDLE,
      maxCachedWorkflows: LIMITS.workerCachedWorkflows,
      maxConcurrentActivityTaskExecutions: LIMITS.workerActivities,
      activities: {
        readJournal: activityOf(this.app, this.#readJournal),
        step: activityOf(this.app, this.#step),
      },
      sinks: { holder: { report: { fn: report } } },
      dataConverter: { payloadCodecs: [pageCodec(({ page }) => relays.get(page.shift)?.pageOf(page))] },
    } satisfies WorkerOptions;
  }

  readonly decide: MakeDecider = (engine, start, listener, session) =>
    new Relay(engine, start, listener, (relay) => {
      const keeping = this.#keepInterpreter(relay, session);
      const ended = keeping.catch(() => {}).finally(() => this.#workflows.delete(ended));
      this.#workflows.add(ended);
      return keeping;
    });

  /** Resolves when the workflows of the shifts that are over have ended too. */
  async ended(): Promise<void> {
    await Promise.all(this.#workflows);
  }

  /** A workflow that is lost or terminated is started again, and the steps under way go on meanwhile. */
  async #keepInterpreter(relay: Relay, session: Session): Promise<void> {
    const { settings, placement } = this.temporal;
    const historyEvents = settings.temporal_history_events;
    const input = { shift: newId(), silenceMs: placement.silenceMs, historyEvents };
    let hasWarned = false;
    this.#relays.set(input.shift, relay);
    try {
      while (!relay.closed.aborted) {
        // A start ends the run's other workflow, which is the rightful one if the run has been taken over.
        await session.requireHeld();
        await this.#runWorkflow(session.id, input).catch((error) => {
          if (relay.closed.aborted) return undefined;
          if (!hasWarned) this.app.warn(`Run ${session.id} starts no step for now. ${errorText(error)}`);
          hasWarned = true;
          return sleep(RESTART_MS);
        });
      }
    } finally {
      this.#relays.delete(input.shift);
    }
  }

  async #runWorkflow(runId: string, input: ShiftInput): Promise<void> {
    const { temporal } = this;
    try {
      // With a deadline, a slow Temporal would have each start terminate the last, which had begun to work.
      await temporal.client.workflow.execute("shift", {
        workflowId: temporal.idOf("shift", runId),
        // That of a holder which has died has nobody to end it.
        workflowIdConflictPolicy: "TERMINATE_EXISTING",
        taskQueue: this.ownQueue,
        // No other worker could take a task over, and one may open thousands of steps.
        workflowTaskTimeout: "1 minute",
        args: [input],
      });
    } catch (error) {
      throw temporal.explain(error);
    }
  }

  readonly #readJournal = async ({ shift, heard }: ShiftCall<{ heard?: number }>, context: Context) => {
    const span = await unlessCancelled(context, this.#relays.get(shift)?.nextSpan(heard));
    return span ? ({ page: { shift, ...span } } satisfies Reference) : null;
  };

  /** If Temporal gives the activity up, the effect goes on, and the next try joins it. */
  readonly #step = async (call: ShiftCall<StepCall>, context: Context) => {
    const relay = this.#relays.get(call.shift);
    await unlessCancelled(context, relay?.step(call)).finally(() => {
      if (context.cancellationDetails?.cancelRequested) relay?.cancelStep(call);
    });
  };
}

async function unlessCancelled<T>({ cancellationSignal }: Context, work: Promise<T> | undefined) {
  const cancelled = cancellationSignal.aborted ? Promise.resolve() : once(cancellationSignal, "abort");
  return Promise.race([work, cancelled.then(() => Promise.reject(new Pass()))]);
}

// Runs in Temporal's sandbox, on the own task queue of the process that holds the run.
import {
  CancellationScope,
  condition,
  continueAsNew,
  proxyActivities,
  proxySinks,
  workflowInfo,
} from "@temporalio/workflow";
import { interpret } from "../../../workflows/temporal/interpret.ts";
import type { Page, Report, StepCall } from "../../../workflows/temporal/messages.ts";
import { NO_DEADLINE } from "./placement.ts";

export interface ShiftInput {
  /** Names the holder's relay. */
  shift: string;
  silenceMs: number;
  historyEvents: number;
}

export type ShiftCall<Call> = Call & Pick<ShiftInput, "shift">;

interface Activities {
  /** It answers with a reference, for which the holder's codec puts the page. */
  readJournal(call: ShiftCall<{ heard?: number }>): Promise<Page | null>;
  step(call: ShiftCall<StepCall>): Promise<void>;
}

/** A sink's calls are no part of the history, and a task holds whatever the run was given. */
const { holder } = proxySinks<{ holder: { report(shift: string, report: Report): void } }>();

/** The interpreter, for one shift. Only Paddock cancels a run, since the store must say so first. */
export async function shift(input: ShiftInput): Promise<void> {
  const { shift, silenceMs, historyEvents } = input;
  const activities = proxyActivities<Activities>({
    startToCloseTimeout: NO_DEADLINE,
    heartbeatTimeout: silenceMs,
    cancellationType: "TRY_CANCEL",
    retry: { maximumInterval: silenceMs },
  });
  const isFull = await CancellationScope.nonCancellable(() =>
    interpret({
      read: async (heard) => (await activities.readJournal({ shift, heard })) ?? undefined,
      report: (report) => holder.report(shift, report),
      startStep(call) {
        const scope = new CancellationScope();
        const done = scope.run(() => activities.step({ shift, ...call })).catch(() => {});
        return { done, cancel: () => scope.cancel() };
      },
      settle,
      isFull: () => workflowInfo().historyLength >= historyEvents,
    }),
  );
  if (isFull) await continueAsNew(input);
}

/** A condition is looked at once straight away, and again when no promise has anything left to do. */
function settle(): Promise<void> {
  let looks = 0;
  return condition(() => ++looks > 1);
}

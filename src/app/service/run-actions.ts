import type { Caller } from "../../access/roles.ts";
import type { Json } from "../../base/json.ts";
import { Problem } from "../../base/problem.ts";
import type { Alongside } from "../../store/store.ts";
import { hasEnded } from "../../workflows/embedded/records.ts";
import { resumeRun } from "../workflows/resume.ts";
import { requestRunCancel, sendSignal, skipStep } from "../workflows/runs.ts";
import { servedOptions } from "./attend.ts";
import { getRun } from "./runs.ts";
import type { Service } from "./service.ts";

/** Gives the signal's number. */
export async function signalRun(
  service: Service,
  caller: Caller,
  id: string,
  name: string,
  payload: Json,
  alongside?: Alongside<number>,
) {
  const run = await getRun(service, caller, id);
  const number = await sendSignal(service.appFor(caller), run, name, payload, alongside);
  service.supervisor.wake(id);
  return number;
}

export async function skipRunStep(service: Service, caller: Caller, id: string, step: string): Promise<void> {
  await skipStep(service.appFor(caller), await getRun(service, caller, id), step);
  service.supervisor.wake(id);
}

/** To ask again is harmless, since clients retry. */
export async function cancelRun(
  service: Service,
  caller: Caller,
  id: string,
  compensate = true,
): Promise<void> {
  const run = await getRun(service, caller, id);
  if (run.status !== "cancelled") await requestRunCancel(service.appFor(caller), run, compensate);
  // It may have stalled for the sake of its compensation.
  if (!compensate) service.supervisor.hurry(id);
  service.supervisor.wake(id);
}

/** Queues a run that is paused, or with `retry` one that has failed. Any other open run is looked at now. */
export function continueRun(
  service: Service,
  caller: Caller,
  id: string,
  retry: boolean,
  withRetry?: Alongside<string>,
): Promise<void> {
  service.runner.requireOpen();
  return service.serial.run(id, async () => {
    const run = await getRun(service, caller, id);
    if (hasEnded(run) && (!retry || run.status === "completed")) {
      const remedy =
        run.status === "completed" ? "Start a new run." : "Set retry to try its unfinished steps again.";
      throw new Problem("conflict", `Run ${id} has ended as ${run.status}.`, remedy);
    }
    if (!run.sandboxed) {
      const message = `Run ${id} has run with --no-sandbox, so only the command line resumes it.`;
      throw new Problem("refused", message, "Ask the operator, or start a new run.");
    }
    if (hasEnded(run) || run.status === "paused") {
      // A shift that starts no step makes the checks and journals the retry. The work then waits for a slot.
      const { error } = await resumeRun(await service.appForTurn(caller, run.project), id, {
        ...servedOptions(service, run),
        retry,
        withRetry,
        signal: AbortSignal.abort(),
        ifStopped: "queued",
        onEvent: () => {},
      });
      if (error?.kind === "usage") throw new Problem("conflict", error.message, error.remedy);
    }
    service.supervisor.hurry(id);
    service.supervisor.wake(id);
  });
}

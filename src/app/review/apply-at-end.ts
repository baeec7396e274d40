import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { EventLog } from "../../events/event-log.ts";
import type { ApplyReport } from "../../workspace/apply/apply.ts";
import { applyConflictError, type StagedWork } from "./staged-work.ts";

/** `--apply`, for a turn or a run that has completed. A conflict is reported, and then thrown. */
export async function applyAtEnd(
  work: StagedWork,
  { accept, signal, log }: { accept: readonly string[]; signal: AbortSignal; log: EventLog },
  onReport: (report: ApplyReport) => void,
): Promise<void> {
  // A Ctrl-C pressed while the work was being collected has yet to be delivered.
  await sleep(1);
  await nextTurn();
  signal.throwIfAborted();
  for (const name of work.strays(accept)) log.warn(`--accept ${name} names no staged file.`);
  const report = await work.apply({ accept });
  onReport(report);
  if (report.conflicts.length > 0) throw applyConflictError(report.conflicts, work.reviewed, { accept });
}

import type { RunObserver } from "../../app/service/observers.ts";
import type { EventOf } from "../../events/schema.ts";
import type { Log } from "../../telemetry/log.ts";
import type { Metrics } from "../../telemetry/metrics.ts";
import { hasEnded } from "../../workflows/embedded/records.ts";
import { callCounts } from "./turn-counts.ts";
import { outcomeFields } from "./turn-lines.ts";

/** A line when a run is taken up, and one when it is left. */
export function runLines(log: Log): RunObserver {
  return ({ run, redactor }) => {
    const about = {
      project: run.tenant ?? undefined,
      key_id: run.terms.actor,
      run_id: run.id,
      workflow: run.workflow,
    };
    let result: EventOf<"result"> | undefined;
    return {
      see(event) {
        if (event.session_id !== run.id) return;
        if (event.type === "result") result = event;
        if (event.type === "turn_started")
          log.write("info", run.status === "queued" ? "run started" : "run resumed", about, redactor);
      },
      end(status) {
        if (!result) return;
        const outcome = { ...about, ...outcomeFields(status, run.created_at, result) };
        const message = hasEnded({ status }) ? "run ended" : "run left";
        log.write(status === "failed" ? "warn" : "info", message, outcome, redactor);
      },
    };
  };
}

/** A run of the command line is in no project's series. */
export function runCounts(metrics: Metrics): RunObserver {
  return ({ run: { tenant }, redactor }) => {
    if (tenant === null) return { see() {}, end() {} };
    const series = metrics.of(tenant);
    const countCalls = callCounts(metrics, tenant, redactor);
    series.runsRunning.inc();
    return {
      see(event) {
        countCalls(event);
        if (event.type === "step_finished") series.steps.inc({ kind: event.kind, status: event.status });
      },
      end(status) {
        series.runsRunning.dec();
        if (hasEnded({ status })) series.runs.inc({ status });
      },
    };
  };
}

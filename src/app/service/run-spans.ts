import type { Tracer } from "../../telemetry/tracer.ts";
import { hasEnded } from "../../workflows/embedded/records.ts";
import { callSpans, operation } from "./call-spans.ts";
import type { RunObserver } from "./observers.ts";

/** A shift as a span, with one for each call of its steps. Its result's usage is the whole run's, so it has none. */
export function runSpans(tracer: Tracer): RunObserver {
  return ({ run, redactor }) => {
    const tenant = run.tenant ?? undefined;
    const about = {
      "gen_ai.conversation.id": run.id,
      "gen_ai.workflow.name": run.workflow,
      "paddock.project": tenant,
      "paddock.run.id": run.id,
      "paddock.run.trigger": run.trigger ?? undefined,
      "paddock.key.id": run.terms.actor,
    };
    const root = tracer.start(operation("invoke_workflow", run.workflow, about), undefined, redactor);
    const calls = callSpans(root, tenant);
    return {
      see: calls.see,
      end(status) {
        calls.cancelAll();
        root.set({ "paddock.run.status": status });
        root.end(hasEnded({ status }) && status !== "completed" ? status : undefined);
      },
    };
  };
}

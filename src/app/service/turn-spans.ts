import { agentOf } from "../../sessions/turn-terms.ts";
import type { Tracer } from "../../telemetry/tracer.ts";
import { callSpans, modelAttributes, operation, usageAttributes } from "./call-spans.ts";
import type { TurnObserver } from "./observers.ts";

/** A turn as a span, with one for each of its calls. */
export function turnSpans(tracer: Tracer): TurnObserver {
  return ({ turn, caller, redactor }) => {
    const about = {
      "gen_ai.conversation.id": turn.session_id,
      "paddock.project": turn.tenant,
      "gen_ai.agent.name": agentOf(turn.terms),
      "paddock.turn.id": turn.id,
      "paddock.turn.origin": turn.origin,
      "paddock.key.id": caller.actor,
      "paddock.request.id": caller.requestId,
    };
    const start = operation("invoke_agent", agentOf(turn.terms), about, new Date(turn.created_at));
    const root = tracer.start(start, caller.traceparent, redactor);
    const calls = callSpans(root, turn.tenant);
    return {
      see(event) {
        switch (event.type) {
          case "turn_accepted":
            return root.set({ "gen_ai.agent.version": event.revision?.toString() });
          case "turn_started":
            return root.set({ ...modelAttributes(event.model), "paddock.runtime": event.runtime });
          case "result":
            return root.set(usageAttributes(event.usage));
          default:
            return calls.see(event);
        }
      },
      end(status) {
        calls.cancelAll();
        root.set({ "paddock.turn.status": status });
        root.end(status === "completed" || status === "waiting" ? undefined : status);
      },
    };
  };
}

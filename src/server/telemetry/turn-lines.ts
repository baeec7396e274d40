import type { TurnObserver } from "../../app/service/observers.ts";
import type { EventOf } from "../../events/schema.ts";
import { agentOf } from "../../sessions/turn-terms.ts";
import type { Log } from "../../telemetry/log.ts";

/** A line for each turn's start and for its end. */
export function turnLines(log: Log): TurnObserver {
  return ({ turn, caller, redactor }) => {
    const about = {
      request_id: caller.requestId,
      project: turn.tenant,
      key_id: caller.actor,
      session_id: turn.session_id,
      turn_id: turn.id,
      agent: agentOf(turn.terms),
    };
    const age = () => Date.now() - Date.parse(turn.created_at);
    let result: EventOf<"result"> | undefined;
    return {
      see(event) {
        if (event.type === "result") result = event;
        if (event.type !== "turn_started") return;
        const { runtime, model } = event;
        log.write("info", "turn started", { ...about, runtime, model, wait_ms: age() }, redactor);
      },
      end(status) {
        const outcome = outcomeFields(status, turn.created_at, result);
        const level = status === "failed" || status === "interrupted" ? "warn" : "info";
        log.write(level, "turn ended", { ...about, ...outcome }, redactor);
        // A provider's error may quote the conversation.
        if (result?.error)
          log.write("debug", "turn error", { ...about, error: result.error.message }, redactor);
      },
    };
  };
}

export function outcomeFields(status: string, createdAt: string, result: EventOf<"result"> | undefined) {
  const { input_tokens, output_tokens, cost_usd } = result?.usage ?? {};
  const duration_ms = Date.now() - Date.parse(createdAt);
  return { status, duration_ms, input_tokens, output_tokens, cost_usd: cost_usd ?? undefined };
}

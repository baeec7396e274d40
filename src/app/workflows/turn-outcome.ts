import type { Json } from "../../base/json.ts";
import type { EventOf } from "../../events/schema.ts";
import type { Questions } from "../../workflows/embedded/performer.ts";
import { completed, type Outcome } from "../../workflows/interpreter/outcome.ts";

export type Ending = Pick<EventOf<"result">, "status" | "error" | "approvals">;

/** What the end of a turn means for its step. */
export function outcomeOfTurn(ending: Ending, output: Json, isFinal = false): Outcome | Questions {
  const { status, error, approvals = [] } = ending;
  if (status === "waiting") return { waitingFor: approvals };
  if (status === "completed" || !error) return completed(output);
  // A turn's own remedy may be to resume its session, which a step's cannot be.
  const remedy = /resume the session/i.test(error.remedy) ? remedyFor(status) : error.remedy;
  return {
    status,
    output,
    error: { ...error, remedy },
    final: isFinal || status === "cancelled" || undefined,
  };
}

function remedyFor(status: Ending["status"]): string {
  const retry = "`paddock workflow resume --retry` performs the step again.";
  return status === "limit" ? `Raise that limit. Then ${retry}` : `The work so far is kept, and ${retry}`;
}

import type { Json } from "../../../base/json.ts";
import type { EventOf } from "../../../events/schema.ts";
import { completed, type Failure, type Outcome } from "../../../workflows/interpreter/outcome.ts";

/** What the end of a turn that is not waiting means for its step. */
export function outcomeOfTurn(
  ending: Pick<EventOf<"result">, "status" | "error">,
  output: Json,
  isFinal = false,
): Outcome {
  const { error } = ending;
  if (!error) return completed(output);
  const status = ending.status as Failure["status"];
  // A turn's own remedy may be to resume its session, which a step's cannot be.
  const remedy = /resume the session/i.test(error.remedy) ? remedyFor(status) : error.remedy;
  return {
    status,
    output,
    error: { ...error, remedy },
    final: isFinal || status === "cancelled" || undefined,
  };
}

function remedyFor(status: Failure["status"]): string {
  const retry = "`paddock workflow resume` with --retry performs the step again.";
  return status === "limit" ? `Raise that limit. Then ${retry}` : `The work so far is kept, and ${retry}`;
}

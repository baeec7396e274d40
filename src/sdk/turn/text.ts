import type { SessionEvent } from "../generated/shapes.ts";

/** What the agent says, piece by piece, with a blank line between one message and the next. */
export async function* textOf(events: AsyncIterable<SessionEvent>): AsyncGenerator<string, void> {
  let hasSpoken = false;
  let isBetween = false;
  for await (const event of events) {
    if (event.type === "text_delta") {
      if (isBetween) yield "\n\n";
      yield event.text;
      [hasSpoken, isBetween] = [true, false];
    } else if (event.type === "result" && !hasSpoken && event.text !== "") {
      // An agent that does not stream has only this.
      yield event.text;
      [hasSpoken, isBetween] = [true, true];
    } else if (endsMessage(event)) isBetween = hasSpoken;
  }
}

/** A model call that failed is tried again from its start. */
function endsMessage(event: SessionEvent): boolean {
  if (event.type === "model_result") return event.outcome !== "done";
  return ["reply", "tool_call", "result"].includes(event.type);
}

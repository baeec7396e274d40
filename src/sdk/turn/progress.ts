import type { SessionEvent } from "../generated/shapes.ts";
import type { Progress } from "./options.ts";

/** Tells each phase of one turn's start, once. */
export function progressReader(isQueued: boolean): (event: SessionEvent) => Progress | undefined {
  let last: Progress["phase"] | undefined;
  return (event) => {
    const reached = phaseAt(event, isQueued);
    if (!reached || reached.phase === last || last === "ready") return undefined;
    last = reached.phase;
    return { ...reached, event };
  };
}

function phaseAt(event: SessionEvent, isQueued: boolean): Omit<Progress, "event"> | undefined {
  const preparing = { phase: "preparing", message: "Preparing the workspace." } as const;
  switch (event.type) {
    case "turn_accepted":
      return isQueued ? { phase: "queued", message: "Waiting for a free slot." } : preparing;
    case "turn_dequeued":
      return preparing;
    case "turn_started": {
      const what = event.runtime === "native" ? "the sandbox" : `the sandbox and ${event.runtime}`;
      return { phase: "starting", message: `Starting ${what}.` };
    }
    // Whichever of these an agent does first, it is running.
    case "thread":
    case "model_call":
    case "tool_call":
    case "text_delta":
      return { phase: "ready", message: "The agent is at work." };
    default:
      return undefined;
  }
}

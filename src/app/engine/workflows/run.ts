// Runs in Temporal's sandbox, on the shared task queue. It may outlive a version of Paddock, so a change to what
// it does needs Temporal's `patched`.
import { condition, continueAsNew, defineSignal, setHandler, workflowInfo } from "@temporalio/workflow";
import { type Placement, performPlaced } from "./placement.ts";

export interface RunInput {
  id: string;
  /** Cancellations have slots of their own, so that full workers can be relieved. */
  duty: "run" | "cancel";
  placement: Placement;
}

/** When a run that a worker has left needs one again. */
export type Next =
  | { when: "never" }
  /** It has made way, or its worker is full or draining, so it joins the back of the shared queue. */
  | { when: "now" }
  /** Or sooner, if it is nudged. What stalled it on one worker may not on another. */
  | { when: "later"; inMs: number; isStalled?: boolean };

const HISTORY_EVENTS = 500;

/** Gives a run a shift on a worker whenever it has something to do. Between shifts it is in no worker's slot. */
export async function run(input: RunInput): Promise<void> {
  const { id, duty, placement } = input;
  let isNudged = false;
  setHandler(defineSignal("nudge"), () => {
    isNudged = true;
  });
  while (workflowInfo().historyLength < HISTORY_EVENTS) {
    isNudged = false;
    const next = await performPlaced<Next>(placement, duty, id);
    if (next.when === "never" && !isNudged) return;
    if (next.when === "now" || (next.when === "later" && next.isStalled)) placement.worker = undefined;
    if (next.when === "later") await condition(() => isNudged, next.inMs);
  }
  await continueAsNew<typeof run>(input);
}

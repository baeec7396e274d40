import { readLastTurn } from "../../events/read-events.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { isLocked } from "../../store/locks.ts";
import type { RunRecord, RunTerms } from "../../workflows/embedded/records.ts";
import type { App } from "../app.ts";

/** Who carries a run on. */
export interface Resumption {
  id: string;
  isHeld: boolean;
  isPaused: boolean;
  /** One that a key or the SDK started is not for `workflow resume`. */
  mayResume: boolean;
  sandboxed: boolean;
  apply: RunTerms["apply"];
  /** The hash that `--trust` gave when it last ran. */
  trust: string | undefined;
}

export async function resumptionOf({ store }: App, run: RunRecord): Promise<Resumption> {
  return {
    id: run.id,
    isHeld: await isLocked(store, sessionLockName(run.id)),
    isPaused: run.status === "paused",
    mayResume: run.tenant === null || run.trigger !== null,
    sandboxed: run.sandboxed === 1,
    apply: run.terms.apply,
    trust: (await readLastTurn(store, run.id))?.trust,
  };
}

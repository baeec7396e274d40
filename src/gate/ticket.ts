import type { Asking } from "../approvals/asking.ts";
import type { AuditTrail } from "../audit/trail.ts";
import type { EventLog } from "../events/event-log.ts";
import type { Decision } from "../events/schema.ts";
import type { Store } from "../store/store.ts";
import type { Terms } from "./decide.ts";

export interface GateParts {
  terms: Terms;
  /** Whom the turn's model calls are charged to, beside its session. */
  spender: { project: string; agent: string };
  asking: Asking;
  store: Store;
  log: EventLog;
  audit: AuditTrail;
  signal: AbortSignal;
  /** Stops the turn's clock meanwhile. */
  idle<T>(waiting: Promise<T>): Promise<T>;
}

/** Leave to go ahead with an action, or a refusal. Either way it is settled once, with the outcome. */
export interface Ticket<Result> {
  readonly decision: Decision;
  settle(result: Result): void;
}

export function ticket<Result>(decision: Decision, record: (result: Result) => void): Ticket<Result> {
  let settled = false;
  return {
    decision,
    settle(result) {
      if (settled) throw new Error("A ticket was settled twice.");
      settled = true;
      record(result);
    },
  };
}

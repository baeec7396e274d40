import type { ApproverParts } from "../approvals/approver.ts";
import type { AuditTrail } from "../audit/trail.ts";
import type { Account } from "../budget/account.ts";
import type { Decision } from "../events/schema.ts";
import type { Place } from "./accounts.ts";
import type { Terms } from "./decide.ts";

export interface GateParts extends ApproverParts {
  terms: Terms;
  /** Whom the turn's model calls are charged to, beside its session. */
  spender: { project: Place; agent: string; person?: string; accounts?: readonly Account[] };
  audit: AuditTrail;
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

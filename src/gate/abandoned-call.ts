import type { AuditEntry } from "../audit/entry.ts";
import type { Reservation } from "../budget/reservations.ts";

/** The outcome of a model call whose process died, for whoever charges it to record. */
export function abandonedCallEntry({ callId, payer, worstCase }: Reservation): AuditEntry {
  return {
    kind: "model_result",
    project: payer.project,
    session: payer.session_id,
    call: callId,
    name: payer.model,
    outcome: "abandoned",
    details: { ...worstCase },
  };
}

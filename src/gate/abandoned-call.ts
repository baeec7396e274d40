import { isAbsolute } from "node:path";
import type { AuditEntry } from "../audit/entry.ts";
import type { Reservation } from "../budget/reservations.ts";

/** The outcome of a model call whose process died, for whoever charges it to record. */
export function abandonedCallEntry({ callId, payer, worstCase }: Reservation): AuditEntry {
  const isFolder = isAbsolute(payer.project);
  return {
    kind: "model_result",
    project: isFolder ? payer.project : undefined,
    // Even as undefined, or the entry would take the tenant of whoever charges it.
    tenant: isFolder ? undefined : payer.project,
    ...(payer.person === undefined ? { session: payer.session_id } : { user: payer.session_id }),
    call: callId,
    name: payer.model,
    outcome: "abandoned",
    details: { ...worstCase, person: payer.person },
  };
}

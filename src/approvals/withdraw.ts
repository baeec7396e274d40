import type { EventLog } from "../events/event-log.ts";
import type { Store } from "../store/store.ts";
import { type ApprovalRecord, markUsed } from "./records.ts";

/** Ends a question that no call will take up. Leave for the whole session stands even so, and the log says that. */
export async function withdraw(
  store: Store,
  log: EventLog,
  record: ApprovalRecord,
  subject?: { destination?: string; call?: string },
): Promise<void> {
  const { approval, answer } = record;
  const about = { id: approval.id, call_id: approval.call_id };
  await markUsed(store, record);
  if (answer?.verdict === "session") log.appendIn(store, { type: "approval_answered", ...about, answer });
  else log.appendIn(store, { type: "approval_withdrawn", ...about, ...subject });
}

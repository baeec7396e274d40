import type { AuditEntry } from "../audit/entry.ts";
import { AuditTrail } from "../audit/trail.ts";
import { Batch } from "../store/batch.ts";
import type { App } from "./app.ts";

/** Records something that a person did outside a turn, such as setting a secret or answering a question. */
export async function recordAlone(app: App, ...entries: AuditEntry[]): Promise<void> {
  const trail = new AuditTrail(app, new Batch(app.store), app.warn);
  for (const entry of entries) trail.add(entry);
  await trail.close();
}

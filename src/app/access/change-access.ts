import type { AuditEntry } from "../../audit/entry.ts";
import type { App } from "../app.ts";
import { recordAlone, recordBefore } from "../audit/record.ts";

type Change = Pick<AuditEntry, "kind" | "name" | "reason" | "details"> & { tenant: string };

/** Changes a project's keys or settings. Under `audit.required`, a change that cannot be recorded is not made. */
export async function changeAccess<T>(app: App, entry: Change, change: () => Promise<T>): Promise<T> {
  const { kind, tenant, name } = entry;
  await recordBefore(app, { kind: "access_change_requested", tenant, name, target: kind });
  const outcome = await change();
  await recordAlone(app, entry);
  return outcome;
}

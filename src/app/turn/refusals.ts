import type { AuditEntry } from "../../audit/entry.ts";
import { PaddockError } from "../../base/errors.ts";
import type { App } from "../app.ts";

/** A run that is refused before it starts leaves no session, so its refusal is recorded by itself. */
export async function recordingRefusal<T>(
  app: App,
  about: Pick<AuditEntry, "project" | "session" | "tenant">,
  prepare: () => Promise<T>,
): Promise<T> {
  try {
    return await prepare();
  } catch (error) {
    if (error instanceof PaddockError && error.kind === "refused") {
      const { recordAlone } = await import("../audit/record.ts");
      const entry = {
        kind: "run_refused",
        ...about,
        verdict: "deny",
        reason: error.message,
      } as const;
      // The refusal is what the user must hear of.
      await recordAlone(app, entry).catch(() => {});
    }
    throw error;
  }
}

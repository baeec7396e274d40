// What follows `restore` and `cluster restored` alike.
import { explain, withRemedy } from "../../base/errors.ts";
import { count } from "../../base/wording.ts";
import type { App } from "../app.ts";
import { verifyTrail } from "../audit/verify.ts";
import { settingsOnDemand } from "../service/read-settings.ts";

export function warnOfPaused(warn: App["warn"], runs: number): void {
  if (runs === 0) return;
  warn(
    `Paused ${count(runs, "workflow run")} that had not ended. A resume does again whatever a run did after the backup, so check each first. \`paddock workflow list --all\` shows them.`,
  );
}

/** Warns of what the user has yet to mend, and says whether the trail verifies. */
export async function checkRestored(app: App, signal: AbortSignal): Promise<boolean> {
  if (app.vault.problem) app.warn(withRemedy(app.vault.problem));
  warnOfRetention(app);
  const { problem } = await verifyTrail(app, { signal });
  if (!problem) return true;
  const remedy =
    "An anchor outside the home also knows what happened after the backup. Give this home a new audit.anchor folder, and keep the old one as evidence.";
  app.warn(`The restored audit trail does not verify. ${problem.message} ${remedy}`);
  return false;
}

/** Ages count from when things happened, so a server would at once remove what an old backup brought back. */
function warnOfRetention(app: App): void {
  const settings = settingsOnDemand(app);
  for (const name of ["retention_days", "audit_retention_days"] as const) {
    try {
      const days = settings[name];
      if (days === undefined) continue;
      app.warn(
        `${name} is ${days}, so a server on this home will remove what is older as soon as it starts. To keep what was restored, raise or remove that setting first. \`paddock prune --dry-run\` shows what would go.`,
      );
    } catch (error) {
      // The restore itself has succeeded.
      app.warn(explain(error).message);
    }
  }
}

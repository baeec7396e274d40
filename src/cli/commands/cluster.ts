import { existsSync } from "node:fs";
import { withApp } from "../../app/app.ts";
import { checkRestored, warnOfPaused } from "../../app/backup/check-restored.ts";
import { moveInstallation } from "../../app/cluster/move.ts";
import { settleRestored } from "../../app/cluster/restored.ts";
import { keyVariables } from "../../app/cluster/shared-keys.ts";
import { PaddockError } from "../../base/errors.ts";
import { count } from "../../base/wording.ts";
import { storeFile } from "../../store/store.ts";
import type { CommandContext } from "../context.ts";
import { named } from "../terminal.ts";

export async function keys(
  { host, terminal: { out } }: CommandContext,
  { fromHome, json }: { fromHome?: boolean; json?: boolean },
): Promise<number> {
  // Or new keys would pass for the installation's.
  if (fromHome && !existsSync(storeFile(host.home))) {
    throw new PaddockError("usage", `${host.home} holds no store.`, "Check PADDOCK_HOME.");
  }
  const variables = keyVariables(fromHome ? host : undefined);
  if (json) out.json(variables);
  else for (const [name, value] of Object.entries(variables)) out.line(`${name}=${value}`);
  return 0;
}

export async function move(
  { host, terminal: { out }, signal, warn }: CommandContext,
  { unverified, json }: { unverified?: boolean; json?: boolean },
): Promise<number> {
  const moved = await moveInstallation(host, { unverified, signal, warn });
  if (json) out.json(moved);
  else {
    const rows = Object.values(moved.rows).reduce((sum, each) => sum + each, 0);
    const what = moved.already_moved ? "This installation was moved already" : `Moved ${count(rows, "row")}`;
    out.line(`${what}, from `, named(moved.from), " to ", named(moved.to), ".");
    if (moved.uploaded) {
      const { workspaces, sessions } = moved.uploaded;
      out.line(
        `Put ${count(workspaces, "workspace")} and the work of ${count(sessions, "session")} into the bucket.`,
      );
    }
    out.line("Set PADDOCK_DATABASE_URL and both keys for every command. Without them it uses the old store.");
  }
  return 0;
}

export function restored(
  { host, terminal: { out }, signal, warn }: CommandContext,
  { json }: { json?: boolean },
): Promise<number> {
  return withApp(host, warn, async (app) => {
    const paused_runs = await settleRestored(app);
    const audit_verified = await checkRestored(app, signal);
    if (json) out.json({ paused_runs, audit_verified });
    else {
      if (audit_verified) out.line("The audit trail verifies.");
      out.line("Keys that were revoked since the backup work again. Check `paddock keys list`.");
    }
    warnOfPaused(warn, paused_runs);
    return 0;
  });
}

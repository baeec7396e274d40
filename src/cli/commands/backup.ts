import { existsSync } from "node:fs";
import { requireKnownSystem, withApp, withAppForRescue } from "../../app/app.ts";
import { backUp } from "../../app/backup/backup.ts";
import { checkRestored, warnOfPaused } from "../../app/backup/check-restored.ts";
import type { Manifest } from "../../app/backup/format.ts";
import { restoreHome } from "../../app/backup/restore.ts";
import { PaddockError } from "../../base/errors.ts";
import { type Host, userPath } from "../../base/host.ts";
import { formatBytes } from "../../base/limits.ts";
import { count, listSome } from "../../base/wording.ts";
import { sharesStore } from "../../store/installation.ts";
import { storeFile } from "../../store/store.ts";
import type { CommandContext } from "../context.ts";
import { named } from "../terminal.ts";
import { localTime } from "../views/format.ts";

export async function backup(
  { host, terminal, signal, warn }: CommandContext,
  file: string,
  { json, ...flags }: { withMasterKey?: boolean; overwrite?: boolean; json?: boolean },
): Promise<number> {
  refuseShared(
    host,
    "`backup` saves a store in a file",
    "Save the database with `pg_dump --format=custom`, and then the bucket. Keep PADDOCK_AUDIT_KEY and PADDOCK_MASTER_KEY apart from both.",
  );
  // Or a job with the wrong home would go on saving an empty one.
  if (!existsSync(storeFile(host.home))) {
    throw new PaddockError("usage", `${host.home} holds no store to back up.`, "Check PADDOCK_HOME.");
  }
  const made = await withApp(host, warn, (app) => backUp(app, userPath(host, file), { ...flags, signal }));
  const { out } = terminal;
  if (json) out.json(made);
  else {
    out.line(
      `Saved ${count(made.sessions, "session")} to `,
      named(made.file),
      ` (${formatBytes(made.bytes)}).`,
    );
    out.line(`SHA-256: ${made.sha256}`);
    out.line("It is not encrypted. It holds conversations, files and the key that signs the audit trail.");
    out.line(aboutMasterKey(made));
  }
  if (made.left_out.length > 0)
    warn(`These could not be saved, and were left out: ${listSome(made.left_out)}.`);
  return 0;
}

function refuseShared(host: Host, what: string, remedy: string): void {
  if (!sharesStore(host)) return;
  throw new PaddockError(
    "usage",
    `${what}, and with PADDOCK_DATABASE_URL the store is in PostgreSQL.`,
    remedy,
  );
}

function aboutMasterKey({ has_master_key, secrets }: Manifest): string {
  if (has_master_key) return "It holds the master key too, so whoever reads it can read every secret.";
  if (secrets === 0) return "It holds no master key, and the vault is empty.";
  return `It holds no master key. Keep that apart: without it, the vault's ${count(secrets, "secret")} cannot be read.`;
}

export async function restore(
  { host, terminal, signal, warn }: CommandContext,
  file: string,
  { json, ...flags }: { replace?: boolean; sha256?: string; json?: boolean },
): Promise<number> {
  requireKnownSystem();
  refuseShared(
    host,
    "`restore` makes a store in a file",
    "Restore a dump with `pg_restore`, and run `paddock cluster restored`. For an archive of `paddock backup`, restore it without that variable, and run `paddock cluster move`.",
  );
  const restored = await restoreHome(host, userPath(host, file), { ...flags, signal, warn });
  const { backup: manifest, replaced, paused_runs } = restored;
  const audit_verified = await withAppForRescue(host, warn, (app) => checkRestored(app, signal));
  const { out } = terminal;
  if (json) out.json({ ...restored, audit_verified });
  else {
    const when = `, as of ${localTime(manifest.created_at)}.`;
    out.line(`Restored ${count(manifest.sessions, "session")} to `, named(host.home), when);
    if (replaced) out.line("What it held before is in ", named(replaced), ".");
    if (audit_verified) out.line("The audit trail verifies.");
    out.line("Keys that were revoked since then work again. Check `paddock keys list`.");
  }
  warnOfPaused(warn, paused_runs);
  return 0;
}

import { copyFileSync, cpSync, existsSync, readdirSync, renameSync, rmdirSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { basename, join } from "node:path";
import { addAbortSignal } from "node:stream";
import { AuditTrail } from "../../audit/trail.ts";
import { badFile } from "../../base/config/source-text.ts";
import { ifPresent, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { Redactor } from "../../base/redactor.ts";
import { flushToDisk, privateFolder } from "../../base/state-files.ts";
import { userName } from "../../base/user-name.ts";
import { chargeAbandoned } from "../../budget/reservations.ts";
import { abandonedCallEntry } from "../../gate/abandoned-call.ts";
import { SHARED_POLICIES } from "../../policy/shared/cache.ts";
import { Batch } from "../../store/batch.ts";
import { isInUse, isSound } from "../../store/sqlite-upkeep.ts";
import { openStore, storeFile } from "../../store/store.ts";
import { ownKeyFile } from "../../vault/master-key.ts";
import { unpackArchive } from "../../workspace/archive/unpack.ts";
import type { App } from "../app.ts";
import { incomingFolder, sweepIncoming, withIncoming } from "../workspaces/incoming.ts";
import { CONTENT, LEFT_ALONE, type Manifest, REPLACED_PREFIX } from "./format.ts";
import { passOverTicks, pauseOpenRuns } from "./hold-back.ts";
import { inspectBackup } from "./inspect.ts";
import { type Move, relocate } from "./relocate.ts";

export interface RestoreOptions {
  replace?: boolean;
  sha256?: string;
  signal: AbortSignal;
  warn: App["warn"];
}

export interface Restored {
  home: string;
  backup: Manifest;
  /** The folder with what the home held before. */
  replaced?: string;
  /** The workflow runs that had not ended. */
  paused_runs: number;
}

/**
 * All is unpacked and made ready in a scratch folder, and only then moved into place. That folder is inside the
 * home, since a home may be a mounted volume, which cannot be renamed.
 */
export async function restoreHome(host: Host, file: string, options: RestoreOptions): Promise<Restored> {
  const { home } = host;
  if (!ifPresent(() => statSync(file))?.isFile()) throw badFile(file, "no such file.", "Check the path.");
  const handle = await open(file);
  const made = [incomingFolder(host), home].filter((folder) => !existsSync(folder));
  try {
    const backup = await inspectBackup(handle, file, options);
    occupants(host, backup, options);
    await sweepIncoming(host);
    return await withIncoming(host, async (scratch) => {
      const bytes = addAbortSignal(options.signal, handle.createReadStream({ start: 0, autoClose: false }));
      await unpackArchive(bytes, scratch, { strip: 0, isBackup: true });
      const unpacked = join(scratch, CONTENT);
      const paused_runs = await makeReady({ host, from: backup.home, unpacked }, backup, file, options);
      options.signal.throwIfAborted();
      keepPolicyVersions(home, unpacked);
      return { home, backup, replaced: swap(host, unpacked, occupants(host, backup, options)), paused_runs };
    });
  } catch (error) {
    for (const folder of made) if (ifPresent(() => readdirSync(folder))?.length === 0) rmdirSync(folder);
    if (!options.signal.aborted) throw error;
    throw new PaddockError("cancelled", "The restore was stopped.", "Nothing was changed.");
  } finally {
    await handle.close();
  }
}

/** What must go aside for the backup. It throws if that may not be done. */
function occupants(host: Host, backup: Manifest, { replace }: RestoreOptions): string[] {
  const { home } = host;
  const stays = [...LEFT_ALONE, basename(incomingFolder(host))];
  if (!backup.has_master_key) stays.push(basename(ownKeyFile(host)));
  const names = (ifPresent(() => readdirSync(home)) ?? []).filter(
    (name) => !stays.includes(name) && !name.startsWith(REPLACED_PREFIX),
  );
  if (names.length > 0 && !replace) {
    const remedy = "Set PADDOCK_HOME to a new folder, or give --replace, which keeps what is there aside.";
    throw new PaddockError("usage", `${home} is not empty.`, remedy);
  }
  if (isInUse(storeFile(home))) {
    throw new PaddockError("failed", `${home} is in use.`, "Stop the server and any runs, and try again.");
  }
  return names;
}

/** Returns how many runs it paused. */
async function makeReady(
  move: Move,
  backup: Manifest,
  file: string,
  { warn }: RestoreOptions,
): Promise<number> {
  const { host, unpacked } = move;
  if (!isSound(storeFile(unpacked))) throw badFile(file, "holds no sound store.", "Use an earlier backup.");
  const store = await openStore(unpacked);
  try {
    // Their processes may still be running, in the home that was saved.
    await store.deleteFrom("locks").execute();
    await store.updateTable("reservations").set({ owner: "" }).execute();
    const abandoned = await store.transaction().execute(chargeAbandoned);
    await relocate(store, move);
    await passOverTicks(store);

    // Its checkpoint covers what running turns left unsigned. It is under no policy, so that trying a backup out
    // adds nothing to the anchors outside, which the saved home may still be checked against.
    const options = { host: { ...host, home: unpacked }, store, redactor: new Redactor() };
    const trail = new AuditTrail(options, new Batch(store), warn);
    for (const call of abandoned) trail.add(abandonedCallEntry(call));
    const details = { made_at: backup.created_at, from: backup.home };
    trail.add({ kind: "restored", user: userName(), target: file, details });
    await trail.close();
    return await pauseOpenRuns({ ...options, transcripts: true, warn });
  } finally {
    await store.destroy();
  }
}

/** An old backup must not bring back a shared policy that has been replaced since. */
function keepPolicyVersions(home: string, unpacked: string): void {
  const kept = join(home, SHARED_POLICIES);
  if (existsSync(kept)) cpSync(kept, join(unpacked, SHARED_POLICIES), { recursive: true });
}

/** Returns where the old files went, if there were any. */
function swap(host: Host, unpacked: string, old: readonly string[]): string | undefined {
  const { home } = host;
  const aside = join(home, REPLACED_PREFIX + new Date().toISOString().replaceAll(":", "-"));
  for (const name of old) renameSync(join(home, name), join(privateFolder(aside), name));
  if (old.length > 0) ifPresent(() => copyFileSync(ownKeyFile(host), ownKeyFile({ ...host, home: aside })));
  for (const name of readdirSync(unpacked)) renameSync(join(unpacked, name), join(home, name));
  flushToDisk(home);
  return old.length > 0 ? aside : undefined;
}

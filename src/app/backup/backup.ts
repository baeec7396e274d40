import {
  accessSync,
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  fsyncSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { auditFiles } from "../../audit/files.ts";
import { badFile } from "../../base/config/source-text.ts";
import { ifPresent, PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { newId } from "../../base/ids.ts";
import { isWithin, resolveLinks } from "../../base/paths.ts";
import { flushToDisk } from "../../base/state-files.ts";
import { copyStore } from "../../store/sqlite-upkeep.ts";
import { openStore, type Store, storeFile } from "../../store/store.ts";
import { keySource, ownKeyFile } from "../../vault/master-key.ts";
import type { App } from "../app.ts";
import { recordBefore } from "../audit/record.ts";
import { sweepIncoming, withIncoming } from "../workspaces/incoming.ts";
import { Archive } from "./archive.ts";
import { CONTENT, FORMAT, FORMAT_VERSION, MANIFEST, type Manifest } from "./format.ts";
import { HomeSaver } from "./save-home.ts";

export interface BackupOptions {
  withMasterKey?: boolean;
  overwrite?: boolean;
  signal: AbortSignal;
}

export interface BackedUp extends Manifest {
  file: string;
  bytes: number;
  sha256: string;
  /** Paths in the home that could not be saved. */
  left_out: string[];
}

/** The file appears whole or not at all. */
export async function backUp(app: App, file: string, options: BackupOptions): Promise<BackedUp> {
  requirePlace(app.host, file, options);
  const keys = options.withMasterKey ? readMasterKeys(app.host) : [];
  await recordBefore(app, {
    kind: "backup_requested",
    target: file,
    details: { master_key: keys.length > 0 },
  });
  await sweepIncoming(app.host);
  const draft = join(dirname(file), `.paddock-backup-${newId()}.partial`);
  const descriptor = openSync(draft, "wx", 0o600);
  try {
    const archive = new Archive(descriptor, options.signal);
    const manifest = await withIncoming(app.host, (scratch) => fill(app, archive, scratch, keys));
    const whole = archive.finish();
    fsyncSync(descriptor);
    requirePlace(app.host, file, options);
    renameSync(draft, file);
    flushToDisk(dirname(file));
    return {
      file,
      ...manifest,
      ...whole,
      left_out: archive.unreadable.map((name) => relative(CONTENT, name)),
    };
  } finally {
    closeSync(descriptor);
    rmSync(draft, { force: true });
  }
}

type KeyFile = [file: string, text: string];

async function fill(app: App, archive: Archive, scratch: string, keys: KeyFile[]): Promise<Manifest> {
  const { home } = app.host;
  const { anchor } = auditFiles(home);
  const anchorCopy = join(scratch, basename(anchor));
  // Before the store, since a later anchor would name checkpoints that the copy lacks, which reads as a cut.
  ifPresent(() => copyFileSync(anchor, anchorCopy));
  const created_at = new Date().toISOString();
  await copyStore(app.store, storeFile(scratch));
  if (keys.length > 0 && String(keys) !== String(readMasterKeys(app.host))) {
    throw new PaddockError("failed", "The master key was rotated during the backup.", "Try again.");
  }

  const saver = new HomeSaver(app, archive);
  const copy = await openStore(scratch);
  let manifest: Manifest;
  try {
    const counts = { sessions: await countOf(copy, "sessions"), secrets: await countOf(copy, "secrets") };
    const has_master_key = keys.length > 0;
    manifest = { format: FORMAT, version: FORMAT_VERSION, created_at, home, ...counts, has_master_key };
    archive.addBytes(MANIFEST, Buffer.from(`${JSON.stringify(manifest, null, 2)}\n`));
    await saver.saveWork(copy);
  } finally {
    await copy.destroy();
  }
  await saver.saveSettings();
  await saver.saveFrom(anchor, anchorCopy);
  await saver.saveFrom(storeFile(home), storeFile(scratch));
  for (const [file, text] of keys) saver.saveAs(file, Buffer.from(text, "latin1"));
  return manifest;
}

async function countOf(store: Store, table: "sessions" | "secrets"): Promise<number> {
  const query = store.selectFrom(table).select(({ fn }) => fn.countAll<number>().as("rows"));
  return (await query.executeTakeFirstOrThrow()).rows;
}

/** With the pending ones, since after an interrupted rotation one of those may be what opens the vault. */
function readMasterKeys(host: Host): KeyFile[] {
  const own = ownKeyFile(host);
  if (keySource(host).name !== own || !existsSync(own)) {
    const message = `--with-master-key saves ${own}, and the vault does not use that file.`;
    throw new PaddockError("usage", message, "Leave the flag out, and keep any key that you give elsewhere.");
  }
  const files = readdirSync(host.home).map((name) => join(host.home, name));
  return files.filter((file) => file.startsWith(own)).map((file) => [file, readFileSync(file, "latin1")]);
}

function requirePlace(host: Host, file: string, { overwrite }: BackupOptions): void {
  const folder = resolveLinks(dirname(file));
  if (!ifPresent(() => statSync(folder))?.isDirectory())
    throw badFile(folder, "no such folder.", "Make it first.");
  if (isWithin(host.home, folder)) throw badFile(file, "is in Paddock's home.", "Name a file outside it.");
  try {
    accessSync(folder, constants.W_OK | constants.X_OK);
  } catch {
    throw badFile(folder, "cannot be written.", "Name a file in a folder that you may write to.");
  }
  const existing = ifPresent(() => lstatSync(file));
  if (existing && !existing.isFile()) throw badFile(file, "is not a regular file.", "Name a new file.");
  if (existing && !overwrite) throw badFile(file, "exists already.", "Name a new file, or give --overwrite.");
}

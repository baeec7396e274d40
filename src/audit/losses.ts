// A process that ends with entries that the store would not take leaves a note, for a later one to record.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { newId } from "../base/ids.ts";
import { privateFolder } from "../base/state-files.ts";
import type { AuditEntry } from "./entry.ts";
import { auditFiles } from "./files.ts";
import { KINDS } from "./line.ts";

export interface Loss {
  entries: number;
  session?: string;
}

export interface LossNote extends Loss {
  file: string;
}

/** All is in the name, since an empty file can often be made on a full disk. */
const NOTE_NAME = /^(\d{1,15})-([a-z0-9]*)-[a-z0-9]+$/;

export function lossEntry({ entries, session }: Loss): AuditEntry {
  // The tenant of whoever records it has nothing to do with it.
  return { kind: KINDS.lost, tenant: undefined, session, details: { entries } };
}

export function noteLoss(home: string, { entries, session = "" }: Loss): void {
  try {
    const folder = privateFolder(auditFiles(home).losses);
    writeFileSync(join(folder, `${entries}-${session}-${newId()}`), "", { mode: 0o600 });
  } catch {
    // The user has been warned, and there is nowhere else to say it.
  }
}

export function notedLosses(home: string): LossNote[] {
  const folder = auditFiles(home).losses;
  if (!existsSync(folder)) return [];
  return readdirSync(folder).flatMap((name) => {
    const [, entries, session] = NOTE_NAME.exec(name) ?? [];
    return entries
      ? [{ entries: Number(entries), session: session || undefined, file: join(folder, name) }]
      : [];
  });
}

export function removeNotes(notes: readonly LossNote[]): void {
  for (const { file } of notes) rmSync(file, { force: true });
}

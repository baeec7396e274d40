import { readdirSync, statSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ifPresent } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { removeLargeTree } from "../../base/state-files.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { sharesStore } from "../../store/installation.ts";
import { tryLock } from "../../store/locks.ts";
import type { Store } from "../../store/store.ts";
import { projectAt } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import { copiesFolder } from "../folders/places.ts";
import type { Service } from "../service/service.ts";
import { readNote, type Sharing } from "./copy.ts";
import { evict } from "./evict.ts";
import type { Mirror } from "./mirror.ts";
import { notesFolder } from "./places.ts";
import { storeLeftWork } from "./store-left-work.ts";

/** Stores what only this home has, and removes its copies of what was removed anywhere, or has long been idle. */
export async function sweepHome({ app, settings, closing }: Service, mirror: Mirror): Promise<void> {
  const { host, store } = app;
  const tend = async (owner: string) => {
    await storeLeftWork(app, owner);
    // The backup of an SQLite installation is made from its home.
    if (sharesStore(host)) await evict(app, mirror, owner, settings.s3_idle_seconds * 1000);
  };
  const owners = ifPresent(() => readdirSync(notesFolder(host))) ?? [];
  const failures: unknown[] = [];
  for (let start = 0; start < owners.length; start += LIMITS.pruneRows) {
    const page = owners.slice(start, start + LIMITS.pruneRows);
    const gone = new Set(await goneAmong(store, page));
    for (const owner of page) {
      await nextTurn();
      if (closing.aborted) return;
      const chore = gone.has(owner) ? removeIfGone(mirror.sharing, owner) : tend(owner);
      // One that is damaged must not keep the rest.
      await chore.catch((error) => failures.push(error));
    }
  }
  if (failures.length > 0) throw failures[0];
}

/** A session is held while it is being made, and a run's id may be taken again. */
async function removeIfGone(sharing: Sharing, owner: string): Promise<void> {
  const lock = await tryLock(sharing.store, sessionLockName(owner));
  try {
    if (lock && (await goneAmong(sharing.store, [owner])).length > 0) await removeCopies(sharing, owner);
  } finally {
    await lock?.release();
  }
}

async function goneAmong(store: Store, ids: readonly string[]): Promise<string[]> {
  const living = new Set<string>();
  for (const table of ["sessions", "workspaces"] as const) {
    for (const { id } of await store.selectFrom(table).select("id").where("id", "in", ids).execute())
      living.add(id);
  }
  return ids.filter((id) => !living.has(id));
}

async function removeCopies({ host }: Sharing, owner: string): Promise<void> {
  const [ofSession, ofWorkspace] = [readNote(host, owner, "stage"), readNote(host, owner, "workspace")];
  const notes = notesFolder(host, owner);
  // A workspace that is being made has its hashes here, and no note yet.
  const ageMs = Date.now() - (ifPresent(() => statSync(notes))?.mtimeMs ?? 0);
  if (!ofSession && !ofWorkspace && ageMs < LIMITS.retiredSnapshotSeconds * 1000) return;
  if (ofSession) {
    const project = projectAt(host, ofSession.root);
    const stage = new Stage(project, owner);
    stage.endRest();
    await removeLargeTree(stage.folder);
    await removeLargeTree(copiesFolder(project, owner));
    new AgentRecords(project.stateFolder, owner).remove();
  }
  if (ofWorkspace) {
    await removeLargeTree(projectAt(host, ofWorkspace.root).stateFolder);
    await removeLargeTree(ofWorkspace.root);
  }
  await removeLargeTree(notes);
}

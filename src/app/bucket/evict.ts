import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import { sessionLockName } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { heldLocks, isLocked } from "../../store/locks.ts";
import { findPointer } from "../../store/pointers.ts";
import { type Project, projectAt } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { copiesFolder } from "../folders/places.ts";
import { unsentFolders } from "../folders/unsent.ts";
import { unlessBusy } from "../service/turn-errors.ts";
import { withIncoming } from "../workspaces/incoming.ts";
import { Copy, readNote } from "./copy.ts";
import type { Mirror } from "./mirror.ts";
import { hasUnstoredWork } from "./store-left-work.ts";

/** Removes this home's copies of a session or a workspace, if they are idle and the bucket has all that is in them. */
export async function evict(app: App, mirror: Mirror, owner: string, idleMs: number): Promise<void> {
  for (const [part, remove] of [
    ["stage", evictSession],
    ["workspace", evictWorkspace],
  ] as const) {
    const note = readNote(app.host, owner, part);
    const copy = note && new Copy(mirror.sharing, owner, part, note.root);
    if (!copy?.isIdleFor(idleMs)) continue;
    const project = projectAt(app.host, copy.root);
    // What is moved aside is removed once no lock is held.
    await withIncoming(app.host, (bin) => remove({ app, mirror, owner, project, copy, idleMs, bin }));
  }
}

interface Eviction {
  app: App;
  mirror: Mirror;
  owner: string;
  project: Project;
  copy: Copy;
  idleMs: number;
  bin: string;
}

async function evictSession({ app, owner, project, copy, bin }: Eviction): Promise<void> {
  const stage = new Stage(project, owner);
  const mustStay = async () =>
    stage.hasRestingLayer ||
    (await hasUnstoredWork(app, owner)) ||
    (Boolean(copy.note?.tooLarge?.length) &&
      copy.note?.claim === (await findPointer(app.store, owner, "stage"))?.claim) ||
    (existsSync(copiesFolder(project, owner)) && (await unsentFolders(app.store, owner)).size > 0);
  if ((await isLocked(app.store, sessionLockName(owner))) || (await mustStay())) return;
  const session = await Session.hold(app, owner).catch(unlessBusy);
  try {
    if (!session || (await mustStay())) return;
    copy.amend({ at: null, claim: null, digest: undefined });
    const records = new AgentRecords(project.stateFolder, owner);
    moveInto(bin, [stage.folder, records.folderOf(""), copiesFolder(project, owner)]);
    copy.forgetUse();
  } finally {
    await session?.release();
  }
}

async function evictWorkspace({ app, mirror, project, copy, idleMs, bin }: Eviction): Promise<void> {
  if (await isWorkedIn(app, project)) return;
  await mirror.workspaces.alone(project, async () => {
    const at = copy.note?.at;
    // A fetch marks its use before it looks at the note, so one of the two sees the other.
    copy.doubt();
    if (!copy.isIdleFor(idleMs)) return copy.amend({ at });
    copy.forgetUse();
    moveInto(bin, [project.root]);
  });
}

async function isWorkedIn({ store }: App, project: Project): Promise<boolean> {
  if (Stage.allOf(project).some(({ hasRestingLayer }) => hasRestingLayer)) return true;
  const held = new Set(await heldLocks(store, sessionLockName("")));
  const sessions = await store
    .selectFrom("sessions")
    .select("id")
    .where("project", "=", project.name)
    .execute();
  return sessions.some(({ id }) => held.has(sessionLockName(id)));
}

function moveInto(bin: string, folders: readonly string[]): void {
  for (const [index, folder] of folders.entries()) ifPresent(() => renameSync(folder, join(bin, `${index}`)));
}

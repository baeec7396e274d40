// What a crash or an outage has kept from the bucket, and only this home has.
import { whileReachable } from "../../bucket/patience.ts";
import { findSession, sessionLockName } from "../../sessions/records.ts";
import { Session } from "../../sessions/session.ts";
import { isLocked } from "../../store/locks.ts";
import { findPointer } from "../../store/pointers.ts";
import { projectAt, projectOfSession } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { recoverProject } from "../review/recovery.ts";
import { recoverStage } from "../review/staged-work.ts";
import { unlessBusy } from "../service/turn-errors.ts";
import { isUnknown, readNote } from "./copy.ts";

/** Work that another home has since gone on without does not count. */
export async function hasUnstoredWork({ host, store }: App, id: string): Promise<boolean> {
  const note = readNote(host, id, "stage");
  if (!note?.at) return false;
  if (isUnknown(note)) return true;
  const stage = new Stage(projectAt(host, note.root), id);
  if (!note.isBehind && !stage.hasOpenTurn && note.digest === stage.digest()) return false;
  return note.claim === (await findPointer(store, id, "stage"))?.claim;
}

export async function storeLeftWork(app: App, id: string): Promise<void> {
  if (!(await hasUnstoredWork(app, id)) || (await isLocked(app.store, sessionLockName(id)))) return;
  const project = projectOfSession(app.host, await findSession(app.store, id));
  await app.bucket?.check();
  await whileReachable(app.bucket, async () => {
    await recoverProject(app, project);
    const session = await Session.hold(app, id).catch(unlessBusy);
    if (session) await recoverStage(app, project, id).finally(() => session.release());
  });
}

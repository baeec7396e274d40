import { rm } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { MARKERS } from "../../audit/line.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { removeLargeTree } from "../../base/state-files.ts";
import { actorOf } from "../../base/user-name.ts";
import { removeLargeValues } from "../../events/large-values.ts";
import { ceilingAccountRange, sessionAccountName } from "../../gate/accounts.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import type { Session } from "../../sessions/session.ts";
import { type Part, retirePointers, SESSION_PARTS } from "../../store/pointers.ts";
import type { Store } from "../../store/store.ts";
import { inputHistoryFolder, projectAt } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { governReview } from "../audit/record.ts";
import { copiesFolder } from "../folders/places.ts";
import { unsentFolders } from "../folders/unsent.ts";
import { rollBackApply } from "../review/recovery.ts";
import { managedFolder } from "../service/workspaces.ts";

/**
 * Removes a held session with its staged work and its own workspace. Its usage and its audit entries stay.
 * The marker comes first and the session's row last, so after a crash the trail verifies and this can be repeated.
 */
export async function removeSession(app: App, session: Session, reason?: string): Promise<void> {
  const { id } = session;
  const project = projectAt(app.host, session.project);
  // Rolling back needs the stage.
  await rollBackApply(app, project);
  await governReview(app, session);
  const user = actorOf(app);
  await session.audit.attest({ kind: MARKERS.session, project: project.root, session: id, user, reason });

  const stage = new Stage(project, id);
  stage.endRest();
  await rm(stage.stateFile, { force: true });
  await removeLargeTree(stage.folder);
  for (const [prefix] of await unsentFolders(app.store, id)) {
    app.warn(`Session ${id} is removed with whatever its last turn changed in ${prefix} and did not store.`);
  }
  await removeLargeTree(copiesFolder(project, id));
  new AgentRecords(project.stateFolder, id).remove();
  const hasOwnWorkspace = project.root === managedFolder(app.host, id);
  if (hasOwnWorkspace) {
    await removeLargeTree(project.root);
    await removeLargeTree(project.stateFolder);
  }
  const others = app.store
    .selectFrom("sessions")
    .select("id")
    .where("project", "in", [project.root, project.name]);
  const isLast = !(await others.where("id", "!=", id).limit(1).executeTakeFirst());
  if (isLast) await removeLargeTree(inputHistoryFolder(project));
  await removeLargeValues(app.store, id);
  await removeRows(app.store, id, hasOwnWorkspace ? [...SESSION_PARTS, "workspace"] : SESSION_PARTS);
}

/** A long log goes from its end, so that what a crash leaves is still a log. */
async function removeRows(store: Store, id: string, parts: readonly Part[]): Promise<void> {
  const events = store.selectFrom("events").select("seq").where("session_id", "=", id);
  const pageStart = events.orderBy("seq", "desc").limit(1).offset(LIMITS.pruneRows);
  for (;;) {
    const last = await pageStart.executeTakeFirst();
    await store.transaction().execute(async (transaction) => {
      for (const table of ["approvals", "turns", "signals", "images"] as const) {
        await transaction.deleteFrom(table).where("session_id", "=", id).execute();
      }
      const log = transaction.deleteFrom("events").where("session_id", "=", id);
      await (last ? log.where("seq", ">", last.seq) : log).execute();
      if (last) return;
      const accounts = transaction.deleteFrom("accounts");
      const { from, before } = ceilingAccountRange(id);
      await accounts.where("name", "=", sessionAccountName(id)).execute();
      await accounts.where("name", ">=", from).where("name", "<", before).execute();
      // A run's id may be chosen again, and the next run has not spent this.
      const run = transaction.selectFrom("runs").select("id").where("id", "=", id);
      const spent = transaction.updateTable("usage").where("session_id", "in", run);
      await spent.set({ session_id: `${id} ${newId()}` }).execute();
      for (const table of ["runs", "run_starts"] as const) {
        await transaction.deleteFrom(table).where("id", "=", id).execute();
      }
      await retirePointers(transaction, id, parts);
      await transaction.deleteFrom("sessions").where("id", "=", id).execute();
    });
    if (!last) return;
    await nextTurn();
  }
}

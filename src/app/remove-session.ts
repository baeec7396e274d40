import { removeTree } from "../base/state-files.ts";
import { userName } from "../base/user-name.ts";
import { AgentRecords } from "../runtimes/external/records.ts";
import type { Session } from "../sessions/session.ts";
import { projectAt } from "../workspace/project.ts";
import { Stage } from "../workspace/staging/stage.ts";
import type { App } from "./app.ts";
import { governReview } from "./record.ts";
import { managedFolder } from "./service/workspaces.ts";

/** Removes a held session with its staged work and its own workspace. Its usage and its audit entries stay. */
export async function removeSession(app: App, session: Session): Promise<void> {
  const { id } = session;
  const project = projectAt(app.host, session.project);
  await governReview(app, session);
  await session.audit.announce({
    kind: "session_removed",
    project: project.root,
    session: id,
    user: app.actor ?? userName(),
  });
  removeTree(new Stage(project, id).folder);
  new AgentRecords(project.stateFolder, id).remove();
  if (project.root === managedFolder(app.host, id)) {
    removeTree(project.root);
    removeTree(project.stateFolder);
  }
  await app.store.transaction().execute(async (transaction) => {
    for (const table of ["events", "approvals", "turns"] as const) {
      await transaction.deleteFrom(table).where("session_id", "=", id).execute();
    }
    await transaction.deleteFrom("sessions").where("id", "=", id).execute();
  });
}

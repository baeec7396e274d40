import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import { asProblem } from "../../base/problem.ts";
import { BucketError } from "../../bucket/bucket.ts";
import { Session } from "../../sessions/session.ts";
import { findPointer } from "../../store/pointers.ts";
import { managedWorkspaces } from "../../store/project-names.ts";
import { Unavailable } from "../../store/shared.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { recoverProject, writingProject } from "../review/recovery.ts";
import { recoverStage } from "../review/staged-work.ts";
import { managedFolder } from "../service/workspaces.ts";
import { rulesOf } from "../workspaces/read-files.ts";
import { isUnknown, readNote } from "./copy.ts";
import type { Mirror } from "./mirror.ts";

const namesIn = (folder: string) => ifPresent(() => readdirSync(folder)) ?? [];

/** Puts into the bucket what this home has from before there was one. Returns how much that was. */
export async function storeHome(app: App, mirror: Mirror): Promise<{ workspaces: number; sessions: number }> {
  const { host } = app;
  const stored = { workspaces: 0, sessions: 0 };
  const failures: unknown[] = [];
  // One that is damaged must not keep the rest out, which other homes would take for empty.
  const goOn = (error: unknown) => {
    if (error instanceof BucketError || error instanceof Unavailable) throw error;
    failures.push(error);
  };
  for (const id of namesIn(managedWorkspaces(host.home))) {
    if (readNote(host, id, "workspace")) continue;
    if (await storeWorkspace(app, mirror, id).catch(goOn)) stored.workspaces++;
  }
  const projects = join(host.home, "projects");
  const folders = namesIn(projects).flatMap((name) =>
    ["stages", "agents"].map((kind) => join(projects, name, kind)),
  );
  for (const id of new Set(folders.flatMap(namesIn))) {
    if (!isUnknown(readNote(host, id, "stage"))) continue;
    if (await storeSession(app, mirror, id).catch(goOn)) stored.sessions++;
  }
  if (failures.length > 0) throw failures[0];
  return stored;
}

async function storeWorkspace(app: App, mirror: Mirror, id: string): Promise<boolean> {
  const { host, store } = app;
  const named = await store.selectFrom("workspaces").select("tenant").where("id", "=", id).executeTakeFirst();
  const session = await findRecord(app, id);
  const owner = named ?? (session && !mirror.isPassing(session) ? session : undefined);
  if (!owner || (await findPointer(store, id, "workspace"))) return false;
  const project = projectOfSession(host, { project: managedFolder(host, id), tenant: owner.tenant });
  await writingProject(app, project, async () => {
    if (await findPointer(store, id, "workspace")) return;
    const upload = await mirror.workspaces.add(project, id);
    await upload.write(store);
    upload.confirm();
  });
  return true;
}

async function storeSession(app: App, mirror: Mirror, id: string): Promise<boolean> {
  const record = await findRecord(app, id);
  const project = record && !mirror.isPassing(record) && projectOfSession(app.host, record);
  if (!project || !existsSync(project.root)) return false;
  await recoverProject(app, project);
  // Whoever holds it stores it.
  const session = await Session.hold(app, id).catch((error) => {
    if (asProblem(error).code !== "busy") throw error;
  });
  if (!session) return false;
  try {
    const stage = new Stage(project, id);
    const state = stage.read();
    if (state.kept.length > 0 && !state.keptUnder) {
      stage.write({ ...state, keptUnder: (await rulesOf(app, project)).patterns });
    }
    await recoverStage(app, project, id);
    return true;
  } finally {
    await session.release();
  }
}

function findRecord({ store }: App, id: string) {
  return store.selectFrom("sessions").selectAll().where("id", "=", id).executeTakeFirst();
}

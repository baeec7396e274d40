import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import { ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { beneath } from "../../base/paths.ts";
import { privateFolder, removeTree } from "../../base/state-files.ts";
import type { EventOf } from "../../events/schema.ts";
import { projectScope } from "../../gate/accounts.ts";
import type { Store } from "../../store/store.ts";
import { selectRuns, toRun } from "../../workflows/embedded/records.ts";
import { projectAt } from "../../workspace/project.ts";
import { notesFolder } from "../bucket/places.ts";
import { managedFolder } from "../service/workspaces.ts";
import { isManagedFolder } from "./save-home.ts";

/** A home that was at `from`, is unpacked in `unpacked`, and will be at `host.home`. */
export interface Move {
  host: Host;
  from: string;
  unpacked: string;
}

/** Makes a store, and the folders that it names, fit their new home. The audit trail keeps the paths as they were. */
export async function relocate(store: Store, move: Move): Promise<void> {
  // The bucket has gone on since, so the backup's own files are stored there afresh.
  removeTree(notesFolder({ ...move.host, home: move.unpacked }));
  await store.transaction().execute(async (transaction) => {
    await transaction.deleteFrom("snapshots").execute();
    const sessions = await transaction.selectFrom("sessions").select(["id", "project"]).execute();
    for (const root of new Set(sessions.map(({ project }) => project)))
      await moveProject(transaction, root, move);
    if (move.from === move.host.home) return;
    for (const { id } of sessions) await moveTurns(transaction, id, move);
    await moveRuns(transaction, move);
    for (const { project } of await transaction.selectFrom("usage").select("project").distinct().execute()) {
      await moveSpending(transaction, project, movedPath(project, move));
    }
  });
}

function movedPath(path: string, { host, from }: Move): string {
  const rest = beneath(from, path);
  return rest === undefined ? path : join(host.home, rest);
}

async function moveProject(store: Store, root: string, move: Move): Promise<void> {
  const newRoot = movedPath(root, move);
  const unpacked = { ...move.host, home: move.unpacked };
  // Its session may have been deleted between the copy of the store and that of the files.
  if (isManagedFolder(move.host, newRoot)) privateFolder(managedFolder(unpacked, basename(newRoot)));
  if (newRoot === root) return;
  ifPresent(() =>
    renameSync(projectAt(unpacked, root).stateFolder, projectAt(unpacked, newRoot).stateFolder),
  );
  await store.updateTable("sessions").set({ project: newRoot }).where("project", "=", root).execute();
}

/** So that a workspace's usage stays one sum, and its daily cap still knows of today. */
async function moveSpending(store: Store, root: string, newRoot: string): Promise<void> {
  if (newRoot === root) return;
  const days = await store.selectFrom("usage").select("day").distinct().where("project", "=", root).execute();
  for (const { day } of days) {
    const [name, newName] = [root, newRoot].map((each) => `${day} ${projectScope(each)}`) as [string, string];
    await store.updateTable("accounts").set({ name: newName }).where("name", "=", name).execute();
  }
  await store.updateTable("usage").set({ project: newRoot }).where("project", "=", root).execute();
}

/** Each resume reads a run's policy files again. */
async function moveRuns(store: Store, move: Move): Promise<void> {
  for (const { id, terms } of (await selectRuns(store).execute()).map(toRun)) {
    if (terms.policy_files.length === 0) continue;
    const policy_files = terms.policy_files.map((file) => movedPath(file, move));
    const change = { terms: JSON.stringify({ ...terms, policy_files }) };
    await store.updateTable("runs").set(change).where("id", "=", id).execute();
  }
}

/** A session's next turn goes by these, and would otherwise look in the old home. */
async function moveTurns(store: Store, sessionId: string, move: Move): Promise<void> {
  const starts = store.selectFrom("events").select(["seq", "data"]).where("type", "=", "turn_started");
  for (const { seq, data } of await starts.where("session_id", "=", sessionId).execute()) {
    const turn: EventOf<"turn_started"> = JSON.parse(data);
    const moved = JSON.stringify({
      ...turn,
      cwd: movedPath(turn.cwd, move),
      agent_file: turn.agent_file && movedPath(turn.agent_file, move),
      policy_files: turn.policy_files?.map((file) => movedPath(file, move)),
    });
    if (moved === data) continue;
    const update = store.updateTable("events").set({ data: moved });
    await update.where("session_id", "=", sessionId).where("seq", "=", seq).execute();
  }
}

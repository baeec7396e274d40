import { renameSync } from "node:fs";
import { basename, join } from "node:path";
import type { Caller } from "../../access/roles.ts";
import { ifPresent } from "../../base/errors.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { listSome } from "../../base/wording.ts";
import { retirePointers } from "../../store/pointers.ts";
import type { Store } from "../../store/store.ts";
import { type Project, projectAt } from "../../workspace/project.ts";
import { recordBefore } from "../audit/record.ts";
import type { Service } from "../service/service.ts";
import { findStored, listedFolders, managedFolder, storedWorkspaces } from "../service/workspaces.ts";
import { withIncoming } from "./incoming.ts";
import { type Source, sourceSchema } from "./source.ts";

export interface WorkspaceRecord {
  name: string;
  source: Source;
  created_at: string | null;
}

/** By name. A host folder's path is the operator's own business. */
export async function listWorkspaces(service: Service, caller: Caller): Promise<WorkspaceRecord[]> {
  const all = new Map<string, WorkspaceRecord>();
  for (const name of listedFolders(service, caller).keys()) {
    all.set(name, { name, source: { type: "host" }, created_at: null });
  }
  for (const { name, source, created_at } of await storedWorkspaces(service, caller).execute()) {
    all.set(name, { name, source: sourceSchema.parse(JSON.parse(source)), created_at });
  }
  return [...all.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function getWorkspace(service: Service, caller: Caller, name: string): Promise<WorkspaceRecord> {
  const found = (await listWorkspaces(service, caller)).find((workspace) => workspace.name === name);
  if (!found) throw notFound("workspace", name);
  return found;
}

/** The folder of a workspace that Paddock made. One of the host's is changed only by an apply. */
export async function managedRoot(service: Service, caller: Caller, name: string): Promise<string> {
  const stored = await findStored(service, caller, name);
  if (stored) return managedFolder(service.app.host, stored.id);
  if (!listedFolders(service, caller).has(name)) throw notFound("workspace", name);
  const message = `The workspace "${name}" is a host folder, which only the operator can edit or remove.`;
  throw new Problem("refused", message, "Change its files by applying a session's changes.");
}

export function deleteWorkspace(service: Service, caller: Caller, name: string): Promise<void> {
  const { host, store } = service.app;
  const { tenant } = caller;
  return withIncoming(host, (bin) =>
    service.serial.run(`workspaces of ${tenant}`, async () => {
      const root = await managedRoot(service, caller, name);
      const project = projectAt(host, root);
      await requireUnused(store, caller, project);
      await recordBefore(service.appFor(caller), { kind: "workspace_removed", tenant, name });
      await store.transaction().execute(async (transaction) => {
        // Another server may have begun a session in it meanwhile.
        await requireUnused(transaction, caller, project);
        const id = basename(root);
        await transaction
          .deleteFrom("workspaces")
          .where("tenant", "=", tenant)
          .where("id", "=", id)
          .execute();
        await retirePointers(transaction, id, ["workspace"]);
      });
      ifPresent(() => renameSync(root, join(bin, "files")));
      ifPresent(() => renameSync(project.stateFolder, join(bin, "state")));
    }),
  );
}

async function requireUnused(store: Store, { tenant }: Caller, { root, name }: Project): Promise<void> {
  const query = store.selectFrom("sessions").select("id").where("tenant", "=", tenant);
  const ids = (await query.where("project", "in", [root, name]).execute()).map(({ id }) => id);
  if (ids.length === 0) return;
  throw new Problem("conflict", `The workspace has sessions: ${listSome(ids)}.`, "Delete them first.");
}

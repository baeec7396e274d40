import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Caller } from "../../access/roles.ts";
import { DEFAULT_TENANT, LOCAL_TENANT } from "../../access/tenants.ts";
import { type Host, userPath } from "../../base/host.ts";
import { resolveLinks } from "../../base/paths.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { findProject } from "../../workspace/project.ts";
import type { Service } from "./service.ts";

/** Where the workspaces that Paddock made are, by their id. A session's own has the session's id. */
export function managedFolder(host: Host, id: string): string {
  return join(host.home, "workspaces", id);
}

/** The folder of a workspace that the caller may use. Only in the SDK's own process can the name be a path. */
export async function workspaceRoot(service: Service, { tenant }: Pick<Caller, "tenant">, name: string) {
  const { host } = service.app;
  if (tenant === LOCAL_TENANT) return findProject({ ...host, cwd: resolveLinks(userPath(host, name)) }).root;
  const { workspaces } = service.settings;
  const listed = Object.hasOwn(workspaces, name) ? workspaces[name] : undefined;
  if (!listed || !(listed.projects ?? [DEFAULT_TENANT]).includes(tenant)) throw notFound("workspace", name);
  return resolveLinks(userPath(host, listed.path));
}

/** What a new session works in. With no name, that is an empty folder of its own, which is not made here. */
export async function chooseWorkspace(
  service: Service,
  caller: Caller,
  name: string | undefined,
  sessionId: string,
) {
  if (name === undefined) return { name: null, root: managedFolder(service.app.host, sessionId) };
  return { name, root: await workspaceRoot(service, caller, name) };
}

/** The operator may have taken a folder off the list since a session began in it. */
export async function requireWorkspace(
  service: Service,
  session: { tenant: string; project: string; setup: { workspace: string | null } },
): Promise<void> {
  const name = session.setup.workspace;
  if (!existsSync(session.project)) {
    throw new Problem("conflict", "The session's workspace is gone.", "Start a session in another.");
  }
  if (name === null || session.tenant === LOCAL_TENANT) return;
  if ((await workspaceRoot(service, session, name)) !== session.project) throw notFound("workspace", name);
}

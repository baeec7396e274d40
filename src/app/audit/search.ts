import { existsSync } from "node:fs";
import { openSigningKey } from "../../audit/key.ts";
import { KNOWN_KINDS } from "../../audit/kinds.ts";
import { type Filter, type Found, search } from "../../audit/search.ts";
import { PaddockError } from "../../base/errors.ts";
import { userPath } from "../../base/host.ts";
import { resolveLinks } from "../../base/paths.ts";
import { suggest } from "../../base/wording.ts";
import { findSession } from "../../sessions/records.ts";
import { findProject } from "../../workspace/project.ts";
import { tenantNames } from "../access/tenants.ts";
import type { App } from "../app.ts";

export interface SearchOptions extends Omit<Filter, "project" | "tenant"> {
  /** A folder of the project, or the name of a server's. By default the current folder, unless `all` or `session` is given. */
  project?: string;
  all?: boolean;
}

export async function searchTrail(app: App, options: SearchOptions): Promise<AsyncIterable<Found[]>> {
  const session = options.session === undefined ? undefined : await sessionInTrail(app, options.session);
  const folder = options.project ?? (options.all || session ? undefined : ".");
  const tenant = (await tenantNames(app)).find((name) => name === folder);
  const project = folder === undefined || tenant ? undefined : await projectFilter(app, folder);
  for (const kind of options.kinds ?? []) await requireKind(app, kind);
  return search(app.store, { ...options, session, project, tenant });
}

async function hasEntry({ store }: Pick<App, "store">, field: "session" | "project" | "kind", value: string) {
  for await (const page of search(store, {})) {
    if (page.some((entry) => entry[field] === value)) return true;
  }
  return false;
}

/** A typing mistake must not look like a clean trail. Another version may have written other kinds. */
async function requireKind(app: App, kind: string): Promise<void> {
  if (KNOWN_KINDS.some((known) => known === kind) || (await hasEntry(app, "kind", kind))) return;
  throw new PaddockError("usage", `There is no kind of entry named "${kind}".`, suggest(kind, KNOWN_KINDS));
}

/** The trail of a session that was removed from the store can still be read, by its whole id. */
export async function sessionInTrail({ store }: App, idOrPrefix: string): Promise<string> {
  try {
    return (await findSession(store, idOrPrefix)).id;
  } catch (error) {
    if (await hasEntry({ store }, "session", idOrPrefix)) return idOrPrefix;
    throw error;
  }
}

async function projectFilter({ host, store }: App, folder: string): Promise<Filter["project"]> {
  const cwd = resolveLinks(userPath(host, folder));
  const isGone = !existsSync(cwd);
  if (isGone && !(await hasEntry({ store }, "project", cwd))) {
    const message = `There is no folder ${cwd}, and the trail has no such project.`;
    throw new PaddockError("usage", message, "Check the path, or give --all for every project.");
  }
  const root = isGone ? cwd : findProject({ ...host, cwd }).root;
  const sessions = await store.selectFrom("sessions").select("id").where("project", "=", root).execute();
  return { root, sessions: new Set(sessions.map(({ id }) => id)) };
}

export async function publicKeyOf({ host, store }: App): Promise<{ id: string; pem: string }> {
  const { id, publicPem } = await openSigningKey(host, store);
  return { id, pem: publicPem };
}

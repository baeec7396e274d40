import { openSigningKey } from "../audit/key.ts";
import { type Filter, type Found, search } from "../audit/search.ts";
import { userPath } from "../base/host.ts";
import { resolveLinks } from "../base/paths.ts";
import { findSession } from "../sessions/records.ts";
import { findProject } from "../workspace/project.ts";
import type { App } from "./app.ts";

export interface SearchOptions extends Omit<Filter, "project"> {
  /** A folder of the project. By default the current one, unless `all` or `session` is given. */
  project?: string;
  all?: boolean;
}

export async function searchTrail(app: App, options: SearchOptions): Promise<AsyncIterable<Found[]>> {
  const session = options.session === undefined ? undefined : await sessionId(app, options.session);
  const folder = options.project ?? (options.all || session ? undefined : ".");
  const project = folder === undefined ? undefined : await projectFilter(app, folder);
  return search(app.store, { ...options, session, project });
}

/** The trail of a session that was removed from the store can still be read, by its whole id. */
async function sessionId({ store }: App, idOrPrefix: string): Promise<string> {
  try {
    return (await findSession(store, idOrPrefix)).id;
  } catch (error) {
    for await (const page of search(store, { session: idOrPrefix })) {
      if (page.some(({ session }) => session === idOrPrefix)) return idOrPrefix;
    }
    throw error;
  }
}

async function projectFilter({ host, store }: App, folder: string): Promise<Filter["project"]> {
  const { root } = findProject({ ...host, cwd: resolveLinks(userPath(host, folder)) });
  const sessions = await store.selectFrom("sessions").select("id").where("project", "=", root).execute();
  return { root, sessions: new Set(sessions.map(({ id }) => id)) };
}

export async function publicKeyOf({ host, store }: App): Promise<{ id: string; pem: string }> {
  const { id, publicPem } = await openSigningKey(host.home, store);
  return { id, pem: publicPem };
}

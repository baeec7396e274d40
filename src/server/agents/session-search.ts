import { setImmediate as breathe } from "node:timers/promises";
import * as z from "zod";
import { page, pageQuery } from "../../app/api/fields.ts";
import type { Call } from "../../app/api/operation.ts";
import { listSessions } from "../../app/service/lists.ts";
import type { ApiSession } from "../../app/service/sessions.ts";
import { LIMITS } from "../../base/limits.ts";
import { agentOf } from "../../sessions/turn-terms.ts";
import { badParam } from "./fields.ts";

/** It also takes `metadata[KEY]=VALUE`. */
export const sessionQuery = pageQuery.extend({ agent_id: z.string().optional() }).catchall(z.unknown());

export async function searchSessions({
  service,
  caller,
  query,
}: Call<unknown, z.infer<typeof sessionQuery>>) {
  const { after, limit, order, agent_id, ...others } = query;
  const pairs = Object.entries(others).map(([name, value]) => ({ key: metadataKey(name), value }));
  if (agent_id === undefined && pairs.length === 0) return listSessions(service, caller, query);

  const matches = (session: ApiSession) =>
    (agent_id === undefined || agentOf(session.setup.terms) === agent_id) &&
    pairs.every(({ key, value }) => session.setup.metadata[key] === value);
  const found: ApiSession[] = [];
  for (let last = after; ; await breathe()) {
    const { data, has_more } = await listSessions(service, caller, {
      after: last,
      order,
      limit: LIMITS.pageItems,
    });
    found.push(...data.filter(matches));
    if (!has_more || found.length > limit) return page(found, query);
    last = data.at(-1)?.id;
  }
}

/** A filter that was ignored would list the wrong sessions. */
function metadataKey(name: string): string {
  const key = /^metadata\[(.*)\]$/s.exec(name)?.[1];
  if (key === undefined) throw badParam(name, "is no filter here", "Use agent_id or metadata[KEY].");
  return key;
}

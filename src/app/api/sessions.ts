import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { sessionUsage } from "../../budget/report.ts";
import { currentStatus } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import { latestTurn, type TurnStatus, turnStatus } from "../../sessions/turn-records.ts";
import { metadataSchema, termsSchema } from "../../sessions/turn-terms.ts";
import { countStaged } from "../review/staged-files.ts";
import { keeping } from "../service/idempotency.ts";
import { listSessions } from "../service/lists.ts";
import type { Service } from "../service/service.ts";
import { type ApiSession, changeSetup, deleteSession, getSession } from "../service/sessions.ts";
import { createSession } from "../service/turns.ts";
import { byId, pageOf, pageQuery } from "./fields.ts";
import { operation } from "./operation.ts";
import { sessionResource, showLineage } from "./resources.ts";

export const newSession = section({
  workspace: z
    .string()
    .min(1)
    .optional()
    .describe("A workspace's name. By default `default`, or failing that an empty one of its own."),
  ...termsSchema.shape,
  metadata: metadataSchema.optional(),
});

async function showSession({ app }: Service, session: ApiSession): Promise<z.infer<typeof sessionResource>> {
  const { id, title, setup, created_at, updated_at } = session;
  const latest = await latestTurn(app.store, id);
  const { kind, parent } = showLineage(session);
  return {
    id,
    kind,
    parent,
    title,
    status: kind === "conversation" ? (latest?.status ?? "new") : await ownStatus(app, session),
    latest_turn_id: latest?.id ?? null,
    workspace: setup.workspace,
    ...setup.terms,
    metadata: setup.metadata,
    usage: await sessionUsage(app.store, id),
    staged_files: await countStaged(app, session),
    created_at,
    updated_at,
  };
}

/** Only a conversation has turns to take a status from. */
async function ownStatus({ store }: Service["app"], session: ApiSession): Promise<TurnStatus> {
  const status = await currentStatus(store, { ...session, setup: null });
  return turnStatus.catch("interrupted").parse(status);
}

export const SESSION_OPERATIONS = {
  createSession: operation({
    method: "POST",
    path: "/api/sessions",
    summary: "Make a session. Whatever would refuse its first turn refuses this, and then nothing is made.",
    permission: "run",
    body: newSession,
    result: sessionResource,
    status: 201,
    async handle({ service, caller, body: { workspace, metadata, ...terms }, once }) {
      const id = await once(async (keep) => {
        const alongside = keeping(keep, (session: Session) => session.id);
        return (await createSession(service, caller, { workspace, metadata, terms }, alongside)).id;
      });
      return showSession(service, await getSession(service, caller, id));
    },
  }),
  listSessions: operation({
    method: "GET",
    path: "/api/sessions",
    summary: "List the project's sessions.",
    permission: "read",
    query: pageQuery,
    result: pageOf(sessionResource),
    async handle({ service, caller, query }) {
      const { data, has_more } = await listSessions(service, caller, query);
      return { data: await Promise.all(data.map((session) => showSession(service, session))), has_more };
    },
  }),
  getSession: operation({
    method: "GET",
    path: "/api/sessions/{id}",
    summary: "Read a session.",
    permission: "follow",
    params: byId,
    result: sessionResource,
    handle: async ({ service, caller, params }) =>
      showSession(service, await getSession(service, caller, params.id)),
  }),
  updateSession: operation({
    method: "PATCH",
    path: "/api/sessions/{id}",
    summary: "Replace a session's metadata.",
    permission: "run",
    params: byId,
    body: section({ metadata: metadataSchema }),
    result: sessionResource,
    handle: async ({ service, caller, params, body }) =>
      showSession(
        service,
        await changeSetup(service, caller, params.id, async ({ setup }) => ({ ...setup, ...body })),
      ),
  }),
  deleteSession: operation({
    method: "DELETE",
    path: "/api/sessions/{id}",
    summary: "Remove a session with its events and its staged work. Its usage and audit entries stay.",
    permission: "remove",
    params: byId,
    handle: ({ service, caller, params }) => deleteSession(service, caller, params.id),
  }),
};

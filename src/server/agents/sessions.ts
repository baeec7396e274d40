import { byId } from "../../app/api/fields.ts";
import { operation } from "../../app/api/operation.ts";
import { keeping } from "../../app/service/idempotency.ts";
import { rehearse } from "../../app/service/plan-turn.ts";
import { changeSetup, deleteSession, getConversation } from "../../app/service/sessions.ts";
import { createSession, startSession } from "../../app/service/turns.ts";
import type { Session } from "../../sessions/session.ts";
import type { Turn } from "../../sessions/turn-records.ts";
import { listOf, showList } from "../openai-fields.ts";
import { turnOf } from "./inputs.ts";
import { deletionOf, sessionResource } from "./resources.ts";
import { changedSetup, firstPrompt, newSession, requestOf, sessionChange } from "./session-request.ts";
import { searchSessions, sessionQuery } from "./session-search.ts";
import { showSession } from "./show-session.ts";
import { streamOf } from "./stream.ts";
import { creation } from "./updates.ts";

export const SESSION_OPERATIONS = {
  createAgentSession: operation({
    method: "POST",
    path: "/v1/agents/sessions",
    summary: "Make a session. With `input`, start its first turn, and with `stream`, follow that to its end.",
    permission: "run",
    body: newSession,
    result: sessionResource,
    follows: true,
    async handle(call) {
      const { service, caller, body, once, signal } = call;
      const prompt = firstPrompt(body);
      const id = await once(async (keep) => {
        const request = await requestOf(call);
        if (prompt === undefined) {
          const alongside = keeping(keep, (session: Session) => session.id);
          return (await createSession(service, caller, request, alongside)).id;
        }
        const alongside = keeping(keep, (turn: Turn) => turn.session_id);
        return (await startSession(service, caller, request, { ...turnOf(prompt), alongside })).session_id;
      });
      const session = await getConversation(service, caller, id);
      if (!body.stream) return showSession(service, session);
      return streamOf(call, id, creation(service, id, prompt !== undefined, signal));
    },
  }),
  listAgentSessions: operation({
    method: "GET",
    path: "/v1/agents/sessions",
    summary: "List the project's sessions. `metadata[KEY]=VALUE` narrows the list.",
    permission: "read",
    query: sessionQuery,
    result: listOf(sessionResource),
    async handle(call) {
      const { data, has_more } = await searchSessions(call);
      return showList(await Promise.all(data.map((session) => showSession(call.service, session))), has_more);
    },
  }),
  getAgentSession: operation({
    method: "GET",
    path: "/v1/agents/sessions/{id}",
    summary: "Read a session, with the questions that it waits for.",
    permission: "follow",
    params: byId,
    result: sessionResource,
    handle: async ({ service, caller, params }) =>
      showSession(service, await getConversation(service, caller, params.id)),
  }),
  updateAgentSession: operation({
    method: "POST",
    path: "/v1/agents/sessions/{id}",
    summary: "Change a session's metadata, or its agent or spending limit from the next message on.",
    permission: "run",
    params: byId,
    body: sessionChange,
    result: sessionResource,
    async handle({ service, caller, params: { id }, body }) {
      await getConversation(service, caller, id);
      const changed = await changeSetup(service, caller, id, async (session) => {
        const setup = await changedSetup({ service, caller }, session, body);
        if (body.agent?.model || body.spend_control) await rehearse(service, caller, { ...session, setup });
        return setup;
      });
      return showSession(service, changed);
    },
  }),
  deleteAgentSession: operation({
    method: "DELETE",
    path: "/v1/agents/sessions/{id}",
    summary: "Remove a session with its events and its staged work.",
    permission: "remove",
    params: byId,
    result: deletionOf("agent.session.deleted"),
    async handle({ service, caller, params: { id } }) {
      await getConversation(service, caller, id);
      await deleteSession(service, caller, id);
      return { id, object: "agent.session.deleted", deleted: true } as const;
    },
  }),
};

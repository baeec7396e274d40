import * as z from "zod";
import { byId, pageQuery } from "../../app/api/fields.ts";
import { type Call, operation } from "../../app/api/operation.ts";
import { listTurns } from "../../app/service/lists.ts";
import { getConversation } from "../../app/service/sessions.ts";
import { getTurn } from "../../app/service/turns.ts";
import { notFound } from "../../base/problem.ts";
import type { Turn } from "../../sessions/turn-records.ts";
import { listOf, showList } from "../openai-fields.ts";
import { readChain, showTurn } from "./chain.ts";
import { itemPage } from "./item-pages.ts";
import { itemResource, turnResource } from "./resources.ts";

const byTurn = byId.extend({ turn_id: z.string() });
const NO_END = Number.MAX_SAFE_INTEGER;

/** Another protocol may have given the client the id of a turn that carried this one on. */
async function getOrigin({ service, caller, params }: Call<z.infer<typeof byTurn>>): Promise<Turn> {
  const turn = await getTurn(service, caller, params.turn_id);
  if (turn.session_id !== params.id) throw notFound("turn", turn.id);
  return getTurn(service, caller, turn.origin);
}

export const HISTORY_OPERATIONS = {
  listAgentTurns: operation({
    method: "GET",
    path: "/v1/agents/sessions/{id}/turns",
    summary: "List a session's turns: one for each message, whatever approvals it waited for.",
    permission: "follow",
    params: byId,
    query: pageQuery,
    result: listOf(turnResource),
    async handle({ service, caller, params, query }) {
      const { data, has_more } = await listTurns(service, caller, params.id, { ...query, onlyOrigins: true });
      const chains = await Promise.all(data.map((origin) => readChain(service.app.store, origin)));
      return showList(chains.map(showTurn), has_more);
    },
  }),
  getAgentTurn: operation({
    method: "GET",
    path: "/v1/agents/sessions/{id}/turns/{turn_id}",
    summary: "Read a turn.",
    permission: "follow",
    params: byTurn,
    result: turnResource,
    handle: async (call) => showTurn(await readChain(call.service.app.store, await getOrigin(call))),
  }),
  listAgentItems: operation({
    method: "GET",
    path: "/v1/agents/sessions/{id}/items",
    summary: "List a session's messages, reasoning and tool calls.",
    permission: "follow",
    params: byId,
    query: pageQuery,
    result: listOf(itemResource),
    async handle({ service, caller, params, query }) {
      const { id: sessionId } = await getConversation(service, caller, params.id);
      const { data, has_more } = await itemPage(
        service.app.store,
        { sessionId, first: 1, end: NO_END },
        query,
      );
      return showList(data, has_more);
    },
  }),
  listAgentTurnItems: operation({
    method: "GET",
    path: "/v1/agents/sessions/{id}/turns/{turn_id}/items",
    summary: "List a turn's items.",
    permission: "follow",
    params: byTurn,
    query: pageQuery,
    result: listOf(itemResource),
    async handle(call) {
      const { service, caller, query } = call;
      const { id, session_id: sessionId, first_seq: first } = await getOrigin(call);
      const later = await listTurns(service, caller, sessionId, {
        after: id,
        limit: 1,
        order: "asc",
        onlyOrigins: true,
      });
      const end = later.data[0]?.first_seq ?? NO_END;
      const { data, has_more } = await itemPage(service.app.store, { sessionId, first, end }, query);
      return showList(data, has_more);
    },
  }),
};

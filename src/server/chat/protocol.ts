import * as z from "zod";
import { flag } from "../../app/api/fields.ts";
import { operation } from "../../app/api/operation.ts";
import { errorResource, showProblem, showTurn, turnResource } from "../../app/api/resources.ts";
import { cancelTurn } from "../../app/service/cancel-turn.ts";
import { getTurn } from "../../app/service/turns.ts";
import { notFound } from "../../base/problem.ts";
import type { Protocol } from "../protocol.ts";
import { latestOfChat, takeRequest, wasShown } from "./chats.ts";
import { chatRequest, clientId } from "./request.ts";
import { streamMessage } from "./stream.ts";

const byChat = z.object({ id: clientId });

const operations = {
  chat: operation({
    method: "POST",
    path: "/api/chat",
    summary: "Take a chat's new message, or its answers to approvals, and stream the assistant's message.",
    permission: "converse",
    body: chatRequest,
    follows: true,
    handle: async (call) => streamMessage(call, await takeRequest(call, call.body)),
  }),
  resumeChat: operation({
    method: "GET",
    path: "/api/chat/{id}/stream",
    summary: "Stream the assistant's latest message from its start. 204 if its end has been sent already.",
    permission: "follow",
    params: byChat,
    query: z.object({ replay: flag.default(false).describe("Send it even so.") }),
    follows: true,
    async handle(call) {
      const { service, caller, params, query } = call;
      // A client asks this of every chat that it opens, a new one too.
      const latest = await latestOfChat(service, caller, params.id);
      if (!latest || (wasShown(latest) && !query.replay)) return undefined;
      return streamMessage(call, { turn: await getTurn(service, caller, latest.origin) });
    },
  }),
  cancelChat: operation({
    method: "POST",
    path: "/api/chat/{id}/cancel",
    summary: "Stop what a chat's agent is doing or waiting for. To hang up does not.",
    permission: "run",
    params: byChat,
    result: turnResource,
    async handle({ service, caller, params }) {
      const latest = await latestOfChat(service, caller, params.id);
      if (!latest) throw notFound("chat", params.id);
      return showTurn((await cancelTurn(service, caller, latest.session_id)) ?? latest);
    },
  }),
};

export const chatApi: Protocol = {
  name: "AI SDK",
  prefixes: ["/api/chat"],
  operations,
  errorSchema: errorResource,
  showProblem,
};

import * as z from "zod";
import { section } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { lastSeqOf } from "../../events/last-seq.ts";
import { readSmallPage } from "../../events/read-events.ts";
import type { SessionEvent } from "../../events/schema.ts";
import { termsSchema } from "../../sessions/turn-terms.ts";
import { answerAndCarryOn } from "../service/approvals.ts";
import { cancelTurn } from "../service/cancel-turn.ts";
import { keeping } from "../service/idempotency.ts";
import { listTurns } from "../service/lists.ts";
import { cancelRun } from "../service/run-actions.ts";
import { getSession } from "../service/sessions.ts";
import { followTurn, getTurn, startSession, startTurn, type TurnRequest } from "../service/turns.ts";
import { byId, pageOf, pageQuery, promptText, wholeNumber } from "./fields.ts";
import { type Call, EventStream, operation } from "./operation.ts";
import { checked } from "./perform.ts";
import { eventResource, showProblem, showTurn, turnResource } from "./resources.ts";
import { newSession } from "./sessions.ts";

export const position = z.object({
  after: wholeNumber
    .optional()
    .describe("The `seq` of the last event that was read. `Last-Event-ID` beats it."),
});

/** The event after which a client wants to read on, if it says so. */
export function lastEventId({ header }: Pick<Call, "header">): number | undefined {
  const given = { "Last-Event-ID": header("last-event-id") || undefined };
  return checked(z.object({ "Last-Event-ID": wholeNumber.optional() }), given)["Last-Event-ID"];
}

export function eventStreamOf(events: AsyncIterable<SessionEvent>): EventStream {
  async function* messages() {
    for await (const event of events) yield { id: String(event.seq), data: event };
  }
  return new EventStream(messages(), (problem) => [{ event: "error", data: showProblem(problem) }]);
}

export const TURN_OPERATIONS = {
  run: operation({
    method: "POST",
    path: "/api/turns",
    summary: "Make a session and start its first turn.",
    permission: "run",
    body: section({ prompt: promptText, ...newSession.shape }),
    result: turnResource,
    status: 202,
    async handle({ service, caller, body: { prompt, workspace, metadata, ...terms }, once }) {
      const id = await once(async (keep) => {
        const request: TurnRequest = { prompt, alongside: keeping(keep, (turn) => turn.id) };
        return (await startSession(service, caller, { workspace, metadata, terms }, request)).id;
      });
      return showTurn(await getTurn(service, caller, id));
    },
  }),
  startTurn: operation({
    method: "POST",
    path: "/api/sessions/{id}/turns",
    summary: "Start a session's next turn.",
    permission: "run",
    params: byId,
    body: section({ prompt: promptText, ...termsSchema.shape }),
    result: turnResource,
    status: 202,
    async handle({ service, caller, params, body: { prompt, ...terms }, once }) {
      const id = await once(async (keep) => {
        const request: TurnRequest = { prompt, terms, alongside: keeping(keep, (turn) => turn.id) };
        return (await startTurn(service, caller, params.id, request)).id;
      });
      return showTurn(await getTurn(service, caller, id));
    },
  }),
  listTurns: operation({
    method: "GET",
    path: "/api/sessions/{id}/turns",
    summary: "List a session's turns.",
    permission: "follow",
    params: byId,
    query: pageQuery,
    result: pageOf(turnResource),
    async handle({ service, caller, params, query }) {
      const { data, has_more } = await listTurns(service, caller, params.id, query);
      return { data: data.map(showTurn), has_more };
    },
  }),
  cancelSession: operation({
    method: "POST",
    path: "/api/sessions/{id}/cancel",
    summary: "Stop what the session is doing or waiting for. Its work so far stays staged.",
    permission: "run",
    params: byId,
    body: section({ turn_id: z.string().optional().describe("Then a later prompt's turn is left alone.") }),
    result: z.object({ turn: turnResource.nullable() }),
    async handle({ service, caller, params, body }) {
      const { id, kind } = await getSession(service, caller, params.id);
      if (kind === "workflow") {
        await cancelRun(service, caller, id);
        return { turn: null };
      }
      const turn = await cancelTurn(service, caller, params.id, body.turn_id);
      return { turn: turn ? showTurn(turn) : null };
    },
  }),
  getTurn: operation({
    method: "GET",
    path: "/api/turns/{id}",
    summary: "Read a turn.",
    permission: "follow",
    params: byId,
    result: turnResource,
    handle: async ({ service, caller, params }) => showTurn(await getTurn(service, caller, params.id)),
  }),
  continueTurn: operation({
    method: "POST",
    path: "/api/turns/{id}/continue",
    summary:
      "Give the turn that carries a waiting one on, starting it if need be. Null while a question is open.",
    permission: "converse",
    params: byId,
    result: z.object({ turn: turnResource.nullable() }),
    async handle({ service, caller, params }) {
      const { id, session_id } = await getTurn(service, caller, params.id);
      const turn = await answerAndCarryOn(service, caller, session_id, { answers: [], waitingId: id });
      return { turn: turn ? showTurn(turn) : null };
    },
  }),
  streamTurn: operation({
    method: "GET",
    path: "/api/turns/{id}/stream",
    summary: "Stream a turn's events, up to its result.",
    permission: "follow",
    params: byId,
    query: position,
    follows: true,
    async handle(call) {
      const { service, caller, params, query, signal } = call;
      const turn = await getTurn(service, caller, params.id);
      return eventStreamOf(followTurn(service, turn, signal, lastEventId(call) ?? query.after));
    },
  }),
  streamSession: operation({
    method: "GET",
    path: "/api/sessions/{id}/stream",
    summary: "Stream a session's events from its start, or from `after`. It stays open between turns.",
    permission: "follow",
    params: byId,
    query: position,
    follows: true,
    async handle(call) {
      const { service, caller, params, query, signal } = call;
      const { id } = await getSession(service, caller, params.id);
      return eventStreamOf(service.feed.follow(id, lastEventId(call) ?? query.after ?? 0, signal));
    },
  }),
  listEvents: operation({
    method: "GET",
    path: "/api/sessions/{id}/events",
    summary: "Read a page of a session's stored events, the oldest first.",
    permission: "follow",
    params: byId,
    query: z.object({ ...position.shape, limit: pageQuery.shape.limit }),
    result: pageOf(eventResource),
    async handle({ service, caller, params, query }) {
      const { id } = await getSession(service, caller, params.id);
      const { store } = service.app;
      const data = await readSmallPage(
        store,
        id,
        { afterSeq: query.after ?? 0, rowsMax: query.limit },
        LIMITS.eventPageBytes,
      );
      const last = data.at(-1);
      return { data, has_more: last !== undefined && last.seq < (await lastSeqOf(store, id)) };
    },
  }),
};

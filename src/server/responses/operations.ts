import * as z from "zod";
import { byId, flag, pageQuery, wholeNumber } from "../../app/api/fields.ts";
import { type Call, operation } from "../../app/api/operation.ts";
import { lastEventId } from "../../app/api/turns.ts";
import { cancelTurn } from "../../app/service/cancel-turn.ts";
import { keeping } from "../../app/service/idempotency.ts";
import { busy } from "../../app/service/turn-errors.ts";
import { getTurn } from "../../app/service/turns.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { isUnfinished, type Turn, updateTurn } from "../../sessions/turn-records.ts";
import { listOf } from "../openai-fields.ts";
import { invalid } from "./answers.ts";
import { createResponse } from "./create.ts";
import { responseId, turnOfResponse } from "./ids.ts";
import { listInput } from "./input-items.ts";
import { findOwnTurn, getStored } from "./records.ts";
import { awaitResponse, readResponse, streamResponse } from "./replies.ts";
import { type Create, createRequest } from "./request.ts";
import { listedInput, responseResource } from "./resources.ts";

function requireTranscripts({ service }: Call, param: string): void {
  if (service.app.transcripts) return;
  const message = "This server has transcripts off, so a response cannot be read later.";
  throw new Problem("unsupported", message, "Read it from the request that creates it.", { param });
}

async function createOnce(call: Create): Promise<Turn> {
  let made: Turn | undefined;
  const id = await call.once(async (keep) => {
    made = await createResponse({ ...call, alongside: keeping(keep, (turn) => turn.id) });
    return made.id;
  });
  if (made) return made;
  const earlier = await getTurn(call.service, call.caller, id);
  if (earlier.hidden) throw notFound("response", responseId(id));
  if (!isUnfinished(earlier)) requireTranscripts(call, "Idempotency-Key");
  return earlier;
}

/** A response that has ended and waits for nothing is left as it is. */
async function cancelResponse({ service, caller }: Call, turn: Turn): Promise<Turn> {
  const isWaiting = turn.status === "waiting" && turn.next === null;
  if (!isUnfinished(turn) && !isWaiting) return turn;
  return (await cancelTurn(service, caller, turn.session_id, turn.id)) ?? turn;
}

export const RESPONSE_OPERATIONS = {
  createResponse: operation({
    method: "POST",
    path: "/v1/responses",
    summary: "Run a turn: a message needs the role runner, and an answer to a question the role approver.",
    permission: "converse",
    body: createRequest,
    result: responseResource,
    follows: true,
    async handle(call) {
      const { service, body } = call;
      if (body.background && body.store === false)
        throw invalid("A background response could never be read.", "Leave out store.", "store");
      if (body.background) requireTranscripts(call, "background");
      const turn = await createOnce(call);
      if (body.stream) return streamResponse(call, turn);
      return body.background ? readResponse(service, turn) : awaitResponse(call, turn);
    },
  }),
  getResponse: operation({
    method: "GET",
    path: "/v1/responses/{id}",
    summary: "Read a response as far as it has got, or stream it to its end.",
    permission: "follow",
    params: byId,
    query: z.object({
      stream: flag.default(false),
      starting_after: wholeNumber.optional().describe("The last `sequence_number` that was read."),
    }),
    result: responseResource,
    follows: true,
    async handle(call) {
      const { stream, starting_after } = call.query;
      const turn = await getStored(call, call.params.id);
      if (stream) {
        requireTranscripts(call, "stream");
        return streamResponse(call, turn, lastEventId(call) ?? starting_after);
      }
      if (starting_after === undefined) return readResponse(call.service, turn);
      throw invalid("starting_after is a place in a stream.", "Add stream=true.", "starting_after");
    },
  }),
  cancelResponse: operation({
    method: "POST",
    path: "/v1/responses/{id}/cancel",
    summary: "Stop a response, or take back its questions. The work so far stays staged.",
    permission: "run",
    params: byId,
    result: responseResource,
    async handle(call) {
      // One that is not stored can still be stopped.
      const turn = await findOwnTurn(call, turnOfResponse(call.params.id));
      if (!turn) throw notFound("response", call.params.id);
      return readResponse(call.service, await cancelResponse(call, turn));
    },
  }),
  deleteResponse: operation({
    method: "DELETE",
    path: "/v1/responses/{id}",
    summary: "Take a response out of this API. Its session keeps the events and the staged work.",
    permission: "run",
    params: byId,
    result: z.object({ id: z.string(), object: z.literal("response"), deleted: z.literal(true) }),
    async handle(call) {
      const turn = await getStored(call, call.params.id);
      if (isUnfinished(turn)) throw busy(turn.session_id);
      await updateTurn(call.service.app.store, turn.id, { hidden: 1 });
      return { id: call.params.id, object: "response", deleted: true } as const;
    },
  }),
  listResponseInput: operation({
    method: "GET",
    path: "/v1/responses/{id}/input_items",
    summary: "List the messages or the answers that a response added to its session.",
    permission: "follow",
    params: byId,
    query: pageQuery,
    result: listOf(listedInput),
    handle: async (call) => listInput(call, await getStored(call, call.params.id)),
  }),
};

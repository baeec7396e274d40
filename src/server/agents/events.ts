import * as z from "zod";
import { requirePermission } from "../../access/roles.ts";
import { byId, flag } from "../../app/api/fields.ts";
import { type Call, operation } from "../../app/api/operation.ts";
import { answerAndCarryOn, unlessDelayed } from "../../app/service/approvals.ts";
import { cancelTurn } from "../../app/service/cancel-turn.ts";
import { keeping } from "../../app/service/idempotency.ts";
import { rehearse } from "../../app/service/plan-turn.ts";
import { type ApiSession, getConversation } from "../../app/service/sessions.ts";
import { startTurn } from "../../app/service/turns.ts";
import { section } from "../../base/config/fields.ts";
import { lastSeqOf } from "../../events/last-seq.ts";
import type { Turn } from "../../sessions/turn-records.ts";
import type { Alongside } from "../../store/store.ts";
import { badParam } from "./fields.ts";
import { type Batch, inputEvents, readBatch, turnOf } from "./inputs.ts";
import { type Position, positionOf } from "./position.ts";
import { streamOf } from "./stream.ts";
import { join, resume } from "./updates.ts";

export const EVENT_OPERATIONS = {
  sendAgentEvents: operation({
    method: "POST",
    path: "/v1/agents/sessions/{id}/events",
    summary: "Send a message or a cancellation, as a runner, or answers, as an approver.",
    permission: "converse",
    params: byId,
    body: section({ events: inputEvents }),
    async handle(call) {
      const { service, caller, params, body, once } = call;
      const session = await getConversation(service, caller, params.id);
      const batch = readBatch(body.events);
      await once(async (keep) => {
        const alongside = keeping(keep, () => session.id);
        await act(call, session, batch, alongside);
        return session.id;
      });
    },
  }),
  streamAgentEvents: operation({
    method: "GET",
    path: "/v1/agents/sessions/{id}/events",
    summary: "Stream a session's new events, or those after `Last-Event-ID`. It stays open between turns.",
    permission: "follow",
    params: byId,
    query: z.object({ include_obfuscation: flag.optional().describe("Ignored.") }),
    follows: true,
    async handle(call) {
      const { service, caller, params, signal } = call;
      const { id } = await getConversation(service, caller, params.id);
      const after = await lastPosition(call, id);
      return streamOf(call, id, after ? resume(service, id, after, signal) : await join(service, id, signal));
    },
  }),
};

async function act(
  { service, caller }: Call,
  session: ApiSession,
  { answers, cancels, prompt }: Batch,
  alongside?: Alongside<Turn>,
) {
  if (answers.length > 0) {
    await answerAndCarryOn(service, caller, session.id, { answers }).catch(unlessDelayed);
    return;
  }
  requirePermission(caller, "run");
  // A message that would be refused must not cost the turn that it was to replace.
  if (cancels && prompt !== undefined) await rehearse(service, caller, session);
  if (cancels) await cancelTurn(service, caller, session.id);
  if (prompt !== undefined) await startTurn(service, caller, session.id, { ...turnOf(prompt), alongside });
}

async function lastPosition({ service: { app }, header }: Call, id: string): Promise<Position | undefined> {
  const given = header("last-event-id");
  if (!given) return undefined;
  const position = positionOf(id, given);
  // Without transcripts, text is shown that the store never has.
  if (position && (!app.transcripts || position[0] <= (await lastSeqOf(app.store, id)))) return position;
  throw badParam("Last-Event-ID", "names no event of this session", "Give an event_id, or 0 for the start.");
}

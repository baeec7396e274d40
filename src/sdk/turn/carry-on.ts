import type { Api } from "../api.ts";
import { badArgument, PaddockError } from "../error.ts";
import type { Approval, Frame, Question, TurnRecord } from "../generated/shapes.ts";
import { pause } from "../pause.ts";
import type { Answerers, FollowOptions } from "./options.ts";

const FIRST_POLL_MS = 500;
const LONGEST_POLL_MS = 5000;

/** Gives the turn that follows a waiting one, once `onApproval` or anybody else has answered all its questions. */
export async function carryOn(
  api: Api,
  waiting: { id: string; approvals: Question[] },
  { signal: given, ...answerers }: FollowOptions,
): Promise<TurnRecord> {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, api.closed, ...(given ? [given] : [])]);
  async function answerAll(): Promise<TurnRecord> {
    for (const { id } of waiting.approvals) {
      const next = await answerOne(api, id, answerers, signal);
      if (next) return next;
    }
    return watching;
  }
  const watching = Promise.race([heardOf(api, waiting.id, signal), askedFor(api, waiting.id, signal)]);
  const canAnswer = answerers.onApproval || answerers.onFrame;
  try {
    return await (canAnswer ? Promise.race([watching, answerAll()]) : watching);
  } finally {
    over.abort();
  }
}

/** The session's next turn, as soon as anybody has started it. */
async function heardOf(api: Api, id: string, signal: AbortSignal): Promise<TurnRecord> {
  const { sessionId, firstSeq, lastSeq } = await api.call("getTurn", { params: { id }, signal });
  const input = { params: { id: sessionId }, query: { after: lastSeq ?? firstSeq }, signal };
  for await (const event of api.follow("streamSession", input)) {
    if (event.type === "turn_accepted") return api.call("getTurn", { params: { id: event.turnId }, signal });
  }
  throw new Error(`The stream of session ${sessionId} ended.`);
}

/** In process, nobody else starts it after an answer from the command line, or an expiry. */
async function askedFor(api: Api, id: string, signal: AbortSignal): Promise<TurnRecord> {
  for (let delayMs = FIRST_POLL_MS; ; delayMs = Math.min(2 * delayMs, LONGEST_POLL_MS)) {
    const asked = api.call("continueTurn", { params: { id }, isRepeatable: true, signal });
    const turn = (await asked.catch(unless("queue_full", "busy")))?.turn;
    if (turn) return turn;
    await pause(delayMs, signal);
  }
}

/** Gives the turn that the answer started, if it did. */
export async function answerOne(
  api: Api,
  id: string,
  { onApproval, onFrame }: Answerers,
  signal: AbortSignal,
): Promise<TurnRecord | null | undefined> {
  const approval = await api.call("getApproval", { params: { id }, signal });
  if (approval.status !== "pending") return undefined;
  if (approval.kind === "frame") return onFrame && answerFrame(api, approval, onFrame, signal);
  const answer = onApproval ? await onApproval(approval, { signal }) : "later";
  if (answer === "later") return undefined;
  const body = typeof answer === "boolean" ? { approved: answer } : answer;
  if (typeof body?.approved !== "boolean") {
    const remedy = 'Return true, false, { approved } or "later". The question is still open.';
    throw badArgument("onApproval", "onApproval gave no answer.", remedy);
  }
  const answering = api.call("answerApproval", { params: { id }, body, isRepeatable: true, signal });
  // Somebody else was quicker, and their answer stands.
  return (await answering.catch(unless("conflict")))?.turn;
}

async function answerFrame(
  api: Api,
  approval: Approval,
  ask: NonNullable<Answerers["onFrame"]>,
  signal: AbortSignal,
): Promise<TurnRecord | null | undefined> {
  const reply = await ask(approval.input as Frame, { approval, signal });
  if (reply === "later") return undefined;
  if (reply !== "dismiss" && typeof reply?.action !== "string") {
    const remedy = 'Return { action, values }, "dismiss" or "later". The frame is still open.';
    throw badArgument("onFrame", "onFrame gave no answer.", remedy);
  }
  const input = { params: { id: approval.id }, isRepeatable: true, signal };
  const answering =
    reply === "dismiss"
      ? api.call("dismissFrame", { ...input, body: {} })
      : api.call("answerFrame", { ...input, body: reply });
  return (await answering.catch(unless("conflict")))?.turn;
}

function unless(...codes: Array<PaddockError["code"]>): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof PaddockError && codes.includes(error.code))) throw error;
    return undefined;
  };
}

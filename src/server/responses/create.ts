import * as z from "zod";
import { requirePermission } from "../../access/roles.ts";
import { DEFAULT_AGENT } from "../../agents/agent.ts";
import { promptText } from "../../app/api/fields.ts";
import { checked } from "../../app/api/perform.ts";
import { getSession } from "../../app/service/sessions.ts";
import { startSession, startTurn, type TurnRequest } from "../../app/service/turns.ts";
import { notFound, Problem } from "../../base/problem.ts";
import { latestTurn, type Turn } from "../../sessions/turn-records.ts";
import { joinInstructions, termsSchema } from "../../sessions/turn-terms.ts";
import { requireModel } from "../openai-models.ts";
import { answer, getAsker, invalid, requireClosed } from "./answers.ts";
import { responseId, turnOfOutput } from "./ids.ts";
import { type Input, idOf, messagesIn, readInput, roleOf } from "./input.ts";
import { type Echo, findStored } from "./records.ts";
import { type Create, type CreateRequest, ignoredIn } from "./request.ts";
import { extendMark, findResent, markOfHistory } from "./stateless.ts";

/** What a turn is given, once a request's several messages are joined. */
const joinedText = z.object({ input: promptText, instructions: termsSchema.shape.instructions });

/** An answer has no use for `alongside`: its repeat finds the turn that the first began. */
type Creation = Create & Pick<TurnRequest, "alongside">;

/** Starts the turn that a request asks for: after an answer, next in a session, or first in a new one. */
export async function createResponse(call: Creation): Promise<Turn> {
  const input = readInput(call.body.input);
  const hasPrompt = input.prompts.length > 0;
  const lastVerdict = input.verdicts.at(-1);
  if (hasPrompt) requirePermission(call.caller, "run");
  else if (lastVerdict) requirePermission(call.caller, "approve");
  const previous = await previousOf(call, input);
  if (!hasPrompt) {
    const waiting = previous ?? (lastVerdict && (await getAsker(call, lastVerdict)));
    if (waiting) return answer(call, waiting, input.verdicts, echoOfAnswer(call.body, input, waiting));
    throw invalid("The input does not end with a user message.", "Say what the agent is to do.");
  }
  if (typeof call.body.model === "string") await requireModel(call, call.body.model);
  await requireClosed(call, input.verdicts);
  return previous ? follow(call, input, previous) : converse(call, input);
}

async function previousOf(call: Create, { earlier }: Input): Promise<Turn | undefined> {
  const id = call.body.previous_response_id;
  if (typeof id !== "string") return undefined;
  const previous = await findStored(call, id);
  if (!previous) {
    const { message, remedy } = notFound("response", id);
    throw new Problem("previous_response_not_found", message, remedy, { param: "previous_response_id" });
  }
  if (earlier.some((item) => roleOf(item) === "assistant" && !turnOfOutput(idOf(item)))) {
    const remedy = "Send either previous_response_id and what is new, or the whole history.";
    throw invalid("An assistant message cannot be added to a session that has begun.", remedy);
  }
  if (await isInWorkspace(call, previous)) return previous;
  throw invalid(
    "A session cannot change its workspace.",
    "Leave it out, or begin anew.",
    "metadata.workspace",
  );
}

async function follow(call: Creation, input: Input, previous: Turn): Promise<Turn> {
  const { service, caller, body } = call;
  const request = {
    ...turnRequest(call, input, previous),
    echo: { response: echoOfRequest(body, previous) },
  };
  try {
    return await startTurn(service, caller, previous.session_id, { ...request, after: previous.id });
  } catch (error) {
    if (!(error instanceof Problem && error.code === "not_latest")) throw error;
    const latest = (await latestTurn(service.app.store, previous.session_id)) ?? previous;
    const message = `The session has gone on since that response. Its latest is ${responseId(latest.id)}.`;
    const remedy = latest.hidden
      ? `That one is not stored. Continue with POST /api/sessions/${latest.session_id}/turns.`
      : error.remedy;
    throw new Problem("previous_response_not_latest", message, remedy, {
      param: "previous_response_id",
    });
  }
}

async function converse(call: Creation, input: Input): Promise<Turn> {
  const { service, caller, body } = call;
  // Of two requests with one history, the first takes the session and the second must find it taken.
  const continued = await service.serial.run(markOfHistory(call, input.earlier), () => rejoin(call, input));
  if (continued) return continued;
  if (input.earlier.some(({ type }) => type === "item_reference")) {
    const message = "An item_reference can only stand for a session's latest response.";
    throw invalid(message, "Send the items themselves.");
  }
  const metadata = body.metadata ?? {};
  const about = { workspace: metadata.workspace, metadata };
  return startSession(service, caller, about, {
    ...turnRequest(call, input),
    history: messagesIn(input.earlier),
  });
}

async function rejoin(call: Creation, input: Input): Promise<Turn | undefined> {
  const resent = await findResent(call, input.earlier, (turn) => isInWorkspace(call, turn));
  return resent && startTurn(call.service, call.caller, resent.session_id, turnRequest(call, input, resent));
}

function turnRequest(call: Creation, input: Input, before?: Turn): TurnRequest {
  const { service, body } = call;
  const { input: prompt, instructions } = checked(joinedText, {
    input: input.prompts.join("\n\n"),
    instructions: instructionsOf(body, input),
  });
  const isWhole = typeof body.previous_response_id !== "string";
  const markBefore = isWhole ? markOfHistory(call, input.earlier) : before?.mark;
  return {
    prompt,
    alongside: call.alongside,
    terms: { frames: false, ...body.paddock, agent: body.model ?? undefined, instructions },
    echo: { response: echoOfRequest(body) },
    // A hash would confirm a guess at text that is not to be kept.
    mark: markBefore && service.app.transcripts ? extendMark(markBefore, input.prompts) : undefined,
  };
}

function instructionsOf(body: CreateRequest, input: Input): string | undefined {
  return joinInstructions(body.instructions, ...input.instructions);
}

/** A turn carries on under the terms that it began with. Clients send those again, and some vary them. */
function echoOfAnswer(body: CreateRequest, input: Input, waiting: Turn): Echo {
  const began: Record<string, unknown> = { agent: DEFAULT_AGENT, ...waiting.terms };
  const differs = ([name, value]: [string, unknown]) => value !== undefined && value !== began[name];
  const [changed] = Object.entries(body.paddock ?? {}).find(differs) ?? [];
  if (changed)
    throw invalid("An answer cannot change a turn's terms.", "Leave it out.", `paddock.${changed}`);
  const echo = echoOfRequest(body, waiting);
  if (differs(["agent", body.model ?? undefined])) echo.ignored.push("model");
  if (differs(["instructions", instructionsOf(body, input)])) echo.ignored.push("instructions");
  return echo;
}

function echoOfRequest(body: CreateRequest, previous?: Turn): Echo {
  return {
    metadata: body.metadata ?? {},
    background: body.background ?? false,
    store: body.store ?? true,
    ignored: ignoredIn(body),
    previous: previous?.id,
  };
}

async function isInWorkspace({ service, caller, body }: Create, turn: Turn): Promise<boolean> {
  const wanted = body.metadata?.workspace;
  return (
    wanted === undefined || wanted === (await getSession(service, caller, turn.session_id)).setup.workspace
  );
}

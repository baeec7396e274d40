import type { EventOf, Status, Usage } from "../../events/schema.ts";
import { addUsage, NO_USAGE } from "../../events/usage.ts";
import { type Turn, turnsFrom } from "../../sessions/turn-records.ts";
import { agentOf } from "../../sessions/turn-terms.ts";
import type { Store } from "../../store/store.ts";
import { showUsage, unixSeconds } from "../openai-fields.ts";
import type { TurnResource } from "./resources.ts";

/** A turn of this API: the one that had the prompt, and all that carried it on after approvals. */
export interface Chain extends Pick<Turn, "id" | "session_id" | "created_at" | "started_at" | "ended_at"> {
  agent: string;
  /** Of the turns that have ended. */
  usage: Usage;
  /** The latest turn's, once it has ended. */
  result: EventOf<"result"> | undefined;
}

const ERROR_CODES: Partial<Record<Status, string>> = {
  failed: "server_error",
  refused: "invalid_request",
  limit: "usage_limit_exceeded",
};

/** A limit's own remedy says to resume, which in this API is to send a message. */
const AT_LIMIT = "Send another message to carry on, after raising the limit if it is the session's.";

export async function readChain(store: Store, origin: Turn): Promise<Chain> {
  const turns = await turnsFrom(store, origin);
  const usage = turns.reduce((sum, { result }) => addUsage(sum, result?.usage ?? NO_USAGE), NO_USAGE);
  const { result, ended_at } = turns.at(-1) ?? origin;
  return { ...origin, agent: agentOf(origin.terms), usage, result, ended_at };
}

/** The first event of the prompt's turn that `seq` belongs to. */
export async function originAt(store: Store, sessionId: string, seq: number): Promise<number> {
  const origin = await store
    .selectFrom("turns")
    .select("first_seq")
    .where("session_id", "=", sessionId)
    .where("first_seq", "<=", seq)
    .whereRef("id", "=", "origin")
    .orderBy("first_seq", "desc")
    .limit(1)
    .executeTakeFirst();
  return origin?.first_seq ?? 1;
}

export function showTurn(chain: Chain): TurnResource {
  const { id, session_id, agent, usage, result, created_at, started_at, ended_at } = chain;
  const error = errorOf(result);
  const isOver = result !== undefined && result.status !== "waiting";
  return {
    id,
    object: "agent.session.turn",
    session_id,
    agent_id: agent,
    subagent_id: null,
    status: statusOf(chain),
    error,
    usage: result ? showUsage(usage) : null,
    created_at: unixSeconds(created_at),
    started_at: started_at === null ? null : unixSeconds(started_at),
    completed_at: isOver && ended_at !== null ? unixSeconds(ended_at) : null,
  };
}

function statusOf({ result, started_at }: Chain): TurnResource["status"] {
  if (!result) return started_at === null ? "queued" : "in_progress";
  return result.status === "refused" || result.status === "limit" ? "failed" : result.status;
}

function errorOf(result: Chain["result"]): TurnResource["error"] {
  const code = result && ERROR_CODES[result.status];
  if (!code || !result.error) return null;
  const { message, remedy } = result.error;
  return { code, message: `${message} ${result.status === "limit" ? AT_LIMIT : remedy}` };
}

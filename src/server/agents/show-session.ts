import type { Service } from "../../app/service/service.ts";
import type { ApiSession } from "../../app/service/sessions.ts";
import { findApprovals, isOpen } from "../../approvals/records.ts";
import { roundCost } from "../../base/money.ts";
import { sessionUsage } from "../../budget/report.ts";
import type { Approval } from "../../events/schema.ts";
import { isUnfinished, latestTurn } from "../../sessions/turn-records.ts";
import { agentOf } from "../../sessions/turn-terms.ts";
import { SERVER_LABEL, showUsage, unixSeconds } from "../openai-fields.ts";
import { FIXED_SETTINGS, type SessionResource } from "./resources.ts";
import { CENTS_PER_USD } from "./session-request.ts";
import { readIdentity } from "./show-agent.ts";

export type SessionState = Pick<SessionResource, "status" | "required_actions">;

/** After a turn that failed or met a limit too, since clients send a message to no other session. */
export const IDLE: SessionState = { status: "idle", required_actions: [] };
export const IN_PROGRESS: SessionState = { status: "in_progress", required_actions: [] };

/** With no question left open, the turn is about to go on. */
export function waitingFor(approvals: readonly Approval[], turn_id: string): SessionState {
  if (approvals.length === 0) return IN_PROGRESS;
  const required_actions = approvals.map(({ id, name, input, reason }) => ({
    type: "mcp_approval_request" as const,
    request_id: id,
    turn_id,
    request: {
      type: "mcp_tool_call" as const,
      server_label: SERVER_LABEL,
      name,
      arguments: input,
      message: reason,
    },
  }));
  return { status: "requires_action", required_actions };
}

/** An event gives the `state` that the session was in then. */
export async function showSession(
  service: Service,
  session: ApiSession,
  state?: SessionState,
): Promise<SessionResource> {
  const { id, setup, created_at, updated_at } = session;
  const usage = await sessionUsage(service.app.store, id);
  const { instructions = null, max_cost_usd } = setup.terms;
  const agent = await readIdentity(service, session, agentOf(setup.terms));
  return {
    id,
    object: "agent.session",
    agent: { ...agent, instructions, ...FIXED_SETTINGS },
    environment: environmentOf(session),
    ...(state ?? (await stateOf(service, id))),
    error: null,
    metadata: setup.metadata,
    usage: showUsage(usage),
    spend_control: {
      limit: max_cost_usd === undefined ? null : inCents(max_cost_usd),
      consumed: usage.cost_usd === null ? null : Math.floor(inCents(usage.cost_usd)),
    },
    vault_ids: [],
    created_at: unixSeconds(created_at),
    last_active_at: unixSeconds(updated_at),
  };
}

async function stateOf({ app: { store } }: Service, session: string): Promise<SessionState> {
  const latest = await latestTurn(store, session);
  if (latest?.status !== "waiting") return latest && isUnfinished(latest) ? IN_PROGRESS : IDLE;
  const records = await findApprovals(store, { family: session, unused: true });
  const open = records.filter(isOpen).map(({ approval }) => approval);
  return waitingFor(open, latest.origin);
}

function environmentOf({ id, setup: { workspace } }: ApiSession): SessionResource["environment"] {
  if (workspace === null) return { type: "none" };
  return {
    type: "self_hosted",
    id,
    workspace_directory: workspace,
    capability_directories: [],
    remote_url: "",
  };
}

function inCents(usd: number): number {
  return roundCost(usd * CENTS_PER_USD);
}

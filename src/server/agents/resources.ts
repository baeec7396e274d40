import * as z from "zod";
import { metadataSchema } from "../../sessions/turn-terms.ts";
import { usageResource } from "../openai-fields.ts";

/** What the clients' types require of an agent, and no agent here can set. */
export const FIXED_SETTINGS = {
  multi_agent: { enabled: false, max_concurrent_subagents: null },
  reasoning: { effort: null, summary: null },
  service_tier: "auto",
  text: { format: { type: "text" }, verbosity: "medium" },
  tools: [],
};

const agentInBrief = z.looseObject({
  id: z.string(),
  name: z.string().nullable(),
  model: z.string().describe("The name of the agent that it adds to, or else its own."),
  instructions: z.string().nullable(),
});

export const agentResource = agentInBrief
  .extend({ object: z.literal("agent"), metadata: metadataSchema, created_at: z.int(), updated_at: z.int() })
  .meta({ id: "AgentsAgent" });

const requiredAction = z.object({
  type: z.literal("mcp_approval_request"),
  request_id: z.string(),
  turn_id: z.string(),
  request: z.object({
    type: z.literal("mcp_tool_call"),
    server_label: z.string(),
    name: z.string(),
    arguments: z.unknown(),
    message: z.string(),
  }),
});

export const sessionResource = z
  .object({
    id: z.string(),
    object: z.literal("agent.session"),
    agent: agentInBrief,
    environment: z.looseObject({ type: z.enum(["none", "self_hosted"]) }),
    status: z.enum(["idle", "in_progress", "requires_action"]),
    required_actions: z.array(requiredAction),
    error: z.null().describe("A failure is its turn's. The session goes on."),
    metadata: metadataSchema,
    usage: usageResource,
    spend_control: z.object({ limit: z.number().nullable(), consumed: z.int().nullable() }),
    vault_ids: z.array(z.string()),
    created_at: z.int(),
    last_active_at: z.int(),
  })
  .meta({ id: "AgentsSession" });

export const turnResource = z
  .object({
    id: z.string(),
    object: z.literal("agent.session.turn"),
    session_id: z.string(),
    agent_id: z.string(),
    subagent_id: z.null(),
    status: z.enum(["queued", "in_progress", "waiting", "completed", "failed", "cancelled"]),
    error: z.object({ code: z.string(), message: z.string() }).nullable(),
    usage: usageResource.nullable(),
    created_at: z.int(),
    started_at: z.int().nullable(),
    completed_at: z.int().nullable(),
  })
  .meta({ id: "AgentsTurn" });

export const itemResource = z
  .looseObject({
    id: z.string(),
    type: z.enum(["message", "reasoning", "command_execution", "mcp_call"]),
    turn_id: z.string(),
    status: z.enum(["in_progress", "completed", "incomplete", "failed"]),
  })
  .meta({ id: "AgentsItem" });

export type AgentResource = z.infer<typeof agentResource>;
export type SessionResource = z.infer<typeof sessionResource>;
export type TurnResource = z.infer<typeof turnResource>;
export type Item = z.infer<typeof itemResource>;

export function deletionOf<Kind extends string>(object: Kind) {
  return z.object({ id: z.string(), object: z.literal(object), deleted: z.literal(true) });
}

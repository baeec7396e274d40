import OpenAI from "openai";
import { serve, TOKEN } from "./server.ts";

export const DEFAULT = { agent: { model: "default" } };
export const ASKS = { tools: { ask: ["shell(touch*)"] } };
export const CANCEL = { type: "agent.session.input.cancel" } as const;

/** `beta.agents` of the real client. */
export function agentsOf(server, apiKey = TOKEN) {
  return new OpenAI({ baseURL: `${server.url}/v1`, apiKey, maxRetries: 0 }).beta.agents;
}

export async function serveAgents(script, options = undefined) {
  const served = await serve(script, options);
  const agents = agentsOf(served.server);
  return { ...served, agents, sessions: agents.sessions };
}

export const message = (text): OpenAI.Beta.AgentSessionInputParam => ({
  type: "agent.session.input.message",
  input: [{ role: "user", content: [{ type: "input_text", text }] }],
});

export const answer = (action, decision = undefined): OpenAI.Beta.AgentSessionInputParam => ({
  type: "agent.session.input.mcp_approval_request_result",
  request_id: action.request_id,
  response: { type: "mcp_tool_call", decision: decision ?? "approve" },
});

export const typeOf = ({ type }) => type.replace("agent.session.", "");

/** A stream's events up to the first of a type. Then it hangs up. */
export async function until(stream, type) {
  const events = [];
  for await (const event of await stream) {
    events.push(event);
    if (typeOf(event) === type) break;
  }
  return events;
}

/** Streams a turn, and gives each of its questions the next decision. */
export async function converse(sessions, id, input, ...decisions) {
  const stream = sessions.stream(id, { input }).withResultCollection();
  const events = [];
  for await (const event of stream) {
    events.push(event);
    if (typeOf(event) !== "requires_action") continue;
    const answers = event.session.required_actions.map((action) => answer(action, decisions.shift()));
    await sessions.events.create(id, { events: answers });
  }
  return { events, result: await stream.finalResult() };
}

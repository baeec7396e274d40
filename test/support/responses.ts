import { Agent, hostedMcpTool, OpenAIResponsesModel, setTracingDisabled } from "@openai/agents";
import OpenAI from "openai";
import { TOKEN } from "./server.ts";

// Its exporter would send traces to OpenAI.
setTracingDisabled(true);

export const ASKS = { tools: { ask: ["shell(touch*)"] } };
export const IN_APP = { metadata: { workspace: "app" } };

export function clientOf(server, apiKey = TOKEN) {
  return new OpenAI({ baseURL: `${server.url}/v1`, apiKey, maxRetries: 0 });
}

/** An agent of `@openai/agents` that works in the workspace `app`. */
export function agentOf(server, { model = "default", tool = {} } = {}) {
  return new Agent({
    name: "Coder",
    instructions: "Be brief.",
    model: new OpenAIResponsesModel(clientOf(server), model),
    modelSettings: { providerData: IN_APP },
    tools: [hostedMcpTool({ serverLabel: "paddock", requireApproval: "always", ...tool })],
  });
}

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const questionsOf = ({ output }) => output.filter(({ type }) => type === "mcp_approval_request");

export function verdict({ id }, approve = true, more = {}) {
  return { type: "mcp_approval_response", approval_request_id: id, approve, ...more };
}

/** The error that a request must fail with. */
export function refusalOf(request) {
  return request.then(
    (reply) => Promise.reject(new Error(`It was accepted: ${JSON.stringify(reply)}`)),
    ({ status, code, param, message }) => ({ status, code, param, message }),
  );
}

/** Fetches a session's diff and applies just that. Gives the paths. */
export async function applyDiff(server, sessionId) {
  const { digest, files } = await server.ok("GET", `/api/sessions/${sessionId}/diff`);
  await server.ok("POST", `/api/sessions/${sessionId}/apply`, { digest });
  return files.map(({ path }) => path);
}

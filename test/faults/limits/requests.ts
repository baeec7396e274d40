// Each function gives a request, as `[method, path, options]`. A limit is tried at each of its entrances.
import { brackets, bytes, list, named, padded, path, text } from "./sizes.ts";

const post = (route, body, headers = {}) => ["POST", route, { body, headers }];
const put = (route, body) => ["PUT", route, { body }];
const get = (route) => ["GET", route];

const NOWHERE = { workspace: "absent" };
const say = (role, words) => ({ role, parts: [{ type: "text", text: words }] });
const chat = (...messages) => post("/api/chat", { messages, ...NOWHERE });
const respond = (fields) =>
  post("/v1/responses", { model: "default", input: "Hi.", metadata: NOWHERE, ...fields });
const agentSession = (fields) =>
  post("/v1/agents/sessions", { agent_id: "absent", environment: { type: "none" }, ...fields });
const userEvent = {
  type: "agent.session.input.message",
  input: [{ role: "user", content: [{ type: "input_text", text: "Hi." }] }],
};
const lastDay = (days) => new Date(Date.UTC(2024, 0, days)).toISOString().slice(0, 10);
const keys = (count) => named(count, () => "a");
const rules = list(64, () => `shell(${text(1000)})`);
const policyOfSize = (size) => padded(size, (more) => ({ tools: { deny: [...rules, `shell(${more})`] } }));
const WORKFLOW = "steps: [{ id: a, run: ls }]\n#";
const GIT_URL = "https://example.invalid/";

/** Most name something that is absent, so that one within the limit starts no work. */
export const REQUEST_EDGES = [
  ["promptBytes", (n) => post("/api/turns", { prompt: bytes(n), ...NOWHERE })],
  ["promptBytes", (n) => post("/api/sessions/absent/turns", { prompt: bytes(n) })],
  ["promptBytes", (n) => chat(say("user", bytes(n)))],
  ["promptBytes", (n) => respond({ input: bytes(n) })],
  ["instructionBytes", (n) => post("/api/sessions", { instructions: bytes(n) })],
  ["instructionBytes", (n) => chat(say("system", bytes(n)), say("user", "Hi."))],
  ["instructionBytes", (n) => respond({ instructions: bytes(n) })],
  [
    "instructionBytes",
    (n) =>
      respond({
        input: [
          { role: "developer", content: bytes(n) },
          { role: "user", content: "Hi." },
        ],
      }),
  ],
  ["instructionBytes", (n) => post("/v1/agents", { model: "default", instructions: bytes(n) })],
  ["metadataKeys", (n) => post("/api/sessions", { metadata: keys(n) })],
  ["metadataKeys", (n) => post("/api/runs", { workflow: "absent", metadata: keys(n) })],
  ["metadataKeys", (n) => post("/api/sandboxes", { metadata: keys(n), ...NOWHERE })],
  ["metadataKeys", (n) => respond({ metadata: { ...keys(n - 1), ...NOWHERE } })],
  ["metadataKeys", (n) => agentSession({ metadata: keys(n) })],
  ["metadataCharacters", (n) => post("/api/sessions", { metadata: { a: text(n) } })],
  ["metadataCharacters", (n) => post("/api/sessions", { metadata: { [text(n)]: "a" } })],
  ["costCapUsd", (n) => post("/api/sessions", { max_cost_usd: n })],
  ["costCapUsd", (n) => agentSession({ spend_control: { limit: n * 100 } })],
  ["batchEvents", (n) => post("/v1/agents/sessions/absent/events", { events: list(n, () => userEvent) })],
  ["idempotencyKeyCharacters", (n) => post("/api/sessions", {}, { "idempotency-key": text(n) })],
  ["requestBytes", (n) => post("/api/sessions", "{}".padEnd(n))],
  ["requestDepth", (n) => post("/api/runs", `{"workflow":"absent","inputs":{"a":${brackets(n - 2)}}}`)],
  ["pageItems", (n) => get(`/api/sessions?limit=${n}`)],
  ["pageItems", (n) => get(`/v1/agents/sessions?limit=${n}`)],
  ["folderPageItems", (n) => get(`/api/workspaces/app/files?limit=${n}`)],
  ["usageDays", (n) => get(`/api/usage?since=2024-01-01&until=${lastDay(n)}`)],
  ["workspacePathBytes", (n) => get(`/api/workspaces/app/file?path=${path(n)}`)],
  // The name is taken, so nothing is cloned.
  [
    "gitUrlCharacters",
    (n) => post("/api/workspaces", { name: "app", source: { type: "git", url: GIT_URL.padEnd(n, "a") } }),
  ],
  ["explainedActionBytes", (n) => post("/api/policy/explain", { action: `shell(${bytes(n - 7)})` })],
  ["auditTextCharacters", (n) => post("/api/frames/absent/dismiss", { reason: text(n) })],
  ["projectPolicyBytes", (n) => put("/api/policy", { policy: policyOfSize(n) })],
  ["storedWorkflowBytes", (n) => put("/api/workflows/a", { yaml: WORKFLOW + bytes(n - WORKFLOW.length) })],
  [
    "configFileBytes",
    (n) =>
      put(
        "/api/definitions/a",
        padded(n, (description) => ({ definition: { description } })),
      ),
  ],
];

import { expect, test } from "vitest";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { framesOf, gated, serve } from "../support/server.ts";

const messagesOf = (items) =>
  items
    .filter(({ role }) => role === "assistant")
    .map(({ phase, status, content }) => [content[0].text, phase, status]);

test("a turn that ends on a tool call still has a final answer where clients need one", async () => {
  const { server } = await serve([{ ...runs("true"), text: "Added it." }, says("")]);
  const { output, paddock } = await server.ok("POST", "/v1/responses", { input: "Go." });
  expect(messagesOf(output)).toEqual([["Added it.", "commentary", "completed"]]);
  const { data } = await server.ok("GET", `/v1/agents/sessions/${paddock.session_id}/items?order=asc`);
  expect(messagesOf(data).at(-1)).toEqual([
    "The agent finished without a reply.",
    "final_answer",
    "completed",
  ]);
});

test("text that broke off is marked so, and a cancelled response ends by saying that it was", async () => {
  const breaks = (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write('data: {"choices":[{"index":0,"delta":{"content":"It is, "}}]}\n\n', () => response.end());
  };
  const stuck = gated(DONE);
  const { server } = await serve([breaks, { ...runs("true"), text: "It is 42." }, stuck]);
  const { id } = await server.ok("POST", "/v1/responses", { input: "Go.", background: true });
  await stuck.reached;
  expect(messagesOf((await server.ok("POST", `/v1/responses/${id}/cancel`)).output)).toEqual([
    ["It is, ", "commentary", "incomplete"],
    ["It is 42.", "commentary", "completed"],
    ["Cancelled.", "commentary", "completed"],
  ]);
});

test("a subscriber who joins late is offered only the questions that are open", async () => {
  const both = calls(call("shell", { command: "touch a" }), call("shell", { command: "touch b" }));
  const { server } = await serve([both], { policy: { tools: { ask: ["shell"] } } });
  const { session_id, approvals } = await server.run();
  await server.ok("POST", `/api/approvals/${approvals[0].id}/answer`, { approved: false });
  let offered = [];
  for await (const { data } of framesOf(
    await server.fetch("GET", `/v1/agents/sessions/${session_id}/events`),
  )) {
    offered = data.session?.required_actions ?? [];
    if (offered.length > 0) break;
  }
  expect(offered.map(({ request_id }) => request_id)).toEqual([approvals[1].id]);
});

test("a saved agent survives its own model being sent back, and an unknown model says what a model is", async () => {
  const { server } = await serve([]);
  const saved = await server.ok("POST", "/v1/agents", { model: "default", instructions: "Be brief." });
  const { id, agent } = await server.ok("POST", "/v1/agents/sessions", { agent_id: saved.id });
  const changed = await server.ok("POST", `/v1/agents/sessions/${id}`, { agent: { model: agent.model } });
  expect(changed.agent.id).toBe(saved.id);
  const { body } = await server.request("POST", "/v1/agents/sessions", {
    body: { agent: { model: "gpt-5.5" } },
  });
  expect(body.error).toMatchObject({
    code: "model_not_found",
    message: expect.stringContaining("name of an agent"),
  });
});

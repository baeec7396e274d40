import { setTimeout as sleep } from "node:timers/promises";
import { run as runAgent } from "@openai/agents";
import { expect, test } from "vitest";
import { agentsOf, converse, DEFAULT } from "../support/agents-client.ts";
import { Chat } from "../support/chat.ts";
import { delegate, delegates, family, leadByProgram, setAgents, TOP } from "../support/children.ts";
import { answerIn, approvalsIn, stagedIn } from "../support/in-process.ts";
import { agentOf } from "../support/responses.ts";
import { call, calls, runs } from "../support/scripted-model.ts";
import { collect, eventually, framesOf, Served } from "../support/server.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { runWorkflow, workflow } from "../support/workflows.ts";

const AGENTS = { default: { agents: ["middle"] }, middle: { agents: ["writer"] }, writer: {} };
const SCRIPTS = {
  [TOP]: [delegates("middle", "m")],
  m: [delegates("writer", "w")],
  w: [runs("echo once >> log"), runs("touch asked")],
};
const ASKS = { policy: { tools: { ask: ["shell(touch*)"] } } };

test("a grandchild that must wait makes the run wait, and is carried on with nothing done twice", async () => {
  const { world, model } = await family(AGENTS, SCRIPTS, ASKS);
  const { code, result } = await world.run();
  expect([code, result.approvals]).toEqual([
    5,
    [expect.objectContaining({ agent: "writer", summary: "touch asked" })],
  ]);
  const early = await world.run(["--resume", result.id]);
  expect(early.result.approvals).toEqual(result.approvals);

  const answer = await world.paddock(["approvals", "approve", result.approvals[0].id]);
  expect(answer.stdout).toContain(`--resume ${result.id}`);
  const resumed = await world.run(["--resume", result.id, "--apply"]);
  expect([resumed.code, world.read("log"), world.has("asked")]).toEqual([0, "once\n", true]);
  expect([model.requests.length, model.outputsOf(TOP)]).toEqual([7, ["Done: m"]]);
  expect((await world.json(["usage", "--session", result.id])).total.calls).toBe(7);
});

test("the card of a writer's delegation says so, and its answer holds until the child is done", async () => {
  const { world } = await family(
    { default: { agents: ["writer", "explore"] }, writer: {} },
    { ...SCRIPTS, [TOP]: [calls(delegate("writer", "w"), delegate("explore", "e"))] },
    { policy: { tools: { ask: ["delegate", "shell(touch*)"] } } },
  );
  const first = (await world.run()).result;
  expect(first.approvals.map(({ effect }) => effect)).toEqual(["runs", "reads"]);
  const card = await world.paddock(["approvals", "show", first.approvals[0].id]);
  expect(card.stdout).toContain("Starts an agent that can change files");
  for (const { id } of first.approvals) await answerIn(world, id);
  const [asked] = (await world.run(["--resume", first.id])).result.approvals;
  await answerIn(world, asked.id, "denied");
  expect((await world.run(["--resume", first.id])).code).toBe(0);
  expect(await stagedIn(world)).toEqual(["added log"]);
});

test("a writer that is in line behind one that stops to wait does not begin", async () => {
  const { world, model } = await family({ writer: ASKS }, { a: [runs("touch a")], b: [runs("touch b")] });
  leadByProgram(world, ["writer"], ({ call }) =>
    Promise.all([..."ab"].map((task) => call("delegate", { agent: "writer", task }))),
  );
  const { code, result } = await world.run();
  expect([code, result.approvals.length, model.requests.length]).toEqual([5, 1, 1]);
});

test("a person gets the children's cards one at a time, and their thinking is not working time", async () => {
  const read = (path) => [calls(call("read_file", { path }))];
  const { world, model } = await family(
    {},
    {
      [TOP]: [calls(delegate("explore", "a"), delegate("explore", "b"))],
      a: read("a.txt"),
      b: read("b.txt"),
    },
    {
      files: { "a.txt": "first", "b.txt": "second" },
      policy: { tools: { ask: ["read_file"] }, limits: { max_seconds: 5 } },
    },
  );
  const run = startOnTerminal(world, ["run", TOP]);
  await run.shows(/asked by the child agent explore.*Allow it\?/s);
  await sleep(5200);
  expect(run.printed().match(/┌/g)).toHaveLength(1);
  run.type("o\r");
  await run.shows(/Allow it\?.*┌.*Allow it\?/s);
  run.type("o\r");
  expect((await run.finished).code).toBe(0);
  expect([...model.outputsOf("a"), ...model.outputsOf("b")].join()).toMatch(/first.*second/s);
});

test("a workflow checks a step's children first, and waits for them", async () => {
  const { world, model } = await family(AGENTS, SCRIPTS, ASKS);
  const steps = [{ id: "work", agent: { name: "default", prompt: TOP } }];
  setAgents(world, { writer: { policy: { sandbox: { require: "os" } } } });
  const refused = await runWorkflow(world, { steps }, ["--no-sandbox"]);
  expect([refused.code, model.requests]).toEqual([3, []]);

  const { result } = await runWorkflow(world, { steps });
  expect((await approvalsIn(world))[0]).toMatchObject({ run_id: result.id, agent: "writer" });
  await answerIn(world, result.approvals[0].id);
  const resumed = await workflow(world, ["resume", result.id, "--apply"]);
  expect([resumed.code, world.read("log"), world.has("asked")]).toEqual([0, "once\n", true]);
  expect(resumed.result.usage.input_tokens).toBe(700);
});

test("a server carries a waiting child on, and shows, counts and removes it with its parent", async () => {
  const { world } = await family(AGENTS, SCRIPTS, ASKS);
  const server = await Served.start(world);
  const turn = await server.run({ workspace: "app" });
  const path = `/api/sessions/${turn.session_id}`;
  const [asked] = (await server.ok("GET", `/api/approvals?session_id=${turn.session_id}`)).data;
  expect([turn.status, asked]).toEqual([
    "waiting",
    expect.objectContaining({ session_id: turn.session_id, agent: "writer" }),
  ]);
  await server.ok("POST", `/api/approvals/${asked.id}/answer`, { approved: true });
  await eventually(async () => (await server.ok("GET", path)).status, "completed");
  expect(await stagedIn(world, turn.session_id)).toEqual(["added asked", "added log"]);
  expect((await server.ok("GET", "/api/sessions")).data).toMatchObject([{ usage: { input_tokens: 700 } }]);
  expect((await server.request("GET", "/metrics")).text).toMatch(
    /tokens_total\{[^}]*type="input"[^}]*\} 700/,
  );

  const [{ id: child }] = await world.json(["sessions", "list", "--run", turn.session_id]);
  const [{ id: grandchild }] = await world.json(["sessions", "list", "--run", child]);
  expect(
    (await server.request("POST", `/api/sessions/${child}/turns`, { body: { prompt: "More." } })).status,
  ).toBe(409);
  expect((await server.request("DELETE", `/api/sessions/${child}`)).status).toBe(409);
  await server.ok("DELETE", path);
  expect((await server.request("GET", `/api/sessions/${grandchild}`)).status).toBe(404);

  const messages = [{ id: "m", role: "user", parts: [{ type: "text", text: TOP }] }];
  const frames = await collect(
    framesOf(await server.fetch("POST", "/api/chat", { body: { id: "chat", messages } })),
  );
  expect(frames.map(({ data }) => data.type)).toEqual(
    expect.arrayContaining(["data-child", "tool-approval-request"]),
  );
  const [waiting] = (await server.ok("GET", "/api/sessions")).data;
  await server.ok("POST", `/api/sessions/${waiting.id}/cancel`, {});
  expect((await server.ok("GET", "/api/approvals")).data).toEqual([]);
  expect(await world.json(["sessions", "list", "--run", waiting.id])).toMatchObject([
    { status: "cancelled" },
  ]);
});

test("the real client of each protocol can answer a grandchild's question, and it is counted", async () => {
  const { world } = await family(AGENTS, SCRIPTS, ASKS);
  const server = await Served.start(world);
  const chat = new Chat(server);
  await chat.sendMessage({ text: TOP });
  await chat.answer({ approved: true });
  const { sessions } = agentsOf(server);
  const { result } = await converse(sessions, (await sessions.create(DEFAULT)).id, TOP, "approve");
  const willing = agentOf(server, { tool: { onApproval: async () => ({ approve: true }) } });
  const { finalOutput } = await runAgent(willing, TOP);
  expect([chat.text, result.output_text, finalOutput]).toEqual(Array(3).fill(`Done: ${TOP}`));
  expect((await server.request("GET", "/metrics")).text).toMatch(
    /approvals_total\{[^}]*event="approved"[^}]*\} 3/,
  );
});

test("a stored definition reaches only the agents that its project has", async () => {
  const { world, model } = await family({ writer: {} }, { [TOP]: [delegates("helper", "h")] });
  const server = await Served.start(world);
  const key = await server.key("admin", "other");
  const put = (name, definition) =>
    server.request("PUT", `/api/definitions/${name}`, { key, body: { definition } });
  expect((await put("lead", { agents: ["writer"] })).text).toContain("there is no such agent");
  await put("helper", { instructions: "stored-words" });
  await put("lead", { agents: ["helper"] });
  expect((await server.run({ agent: "lead" }, { key })).status).toBe("completed");
  expect(model.requestsOf("h")[0].raw).toContain("stored-words");
});

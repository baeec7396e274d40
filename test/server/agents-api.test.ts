import { expect, test } from "vitest";
import {
  ASKS,
  answer,
  CANCEL,
  converse,
  DEFAULT,
  message,
  serveAgents,
  typeOf,
  until,
} from "../support/agents-client.ts";
import { call, calls, DONE, hangs, runs, says } from "../support/scripted-model.ts";
import { collect, eventually, gated } from "../support/server.ts";

test("the client holds a conversation with approvals, and its diff is fetched and applied", async () => {
  const script = [
    { ...runs("echo one > a.txt"), text: "I will write it." },
    says("Wrote it."),
    runs("touch b.txt"),
    runs("touch c.txt"),
    says("Made one of two."),
    calls(call("read_file", { path: "a.txt" })),
    says("It says one."),
  ];
  const { sessions, server, world, model } = await serveAgents(script, { policy: ASKS });
  const agent = { model: "default", instructions: "Be brief." };
  const made = await sessions.create({ agent, metadata: { workspace: "app" } });
  const { id } = made;
  expect(made).toMatchObject({ status: "idle", agent, environment: { workspace_directory: "app" } });

  const first = await sessions.stream(id, { input: "Write a.txt." }).finalResult();
  expect(first.output_text).toBe("Wrote it.");
  expect(model.requests[0].body.messages[0].content).toContain("Be brief.");

  const { events, result } = await converse(sessions, id, "Make two more.", "approve", "deny");
  expect(result.output_text).toBe("Made one of two.");
  expect(result.turn.usage).toMatchObject({ input_tokens: 300, total_tokens: 330 });
  const working = ["in_progress", "turn.in_progress"];
  expect(events.filter((event) => "turn" in event || event.session).map(typeOf)).toEqual([
    ...["turn.created", ...working, "requires_action", ...working, "requires_action", ...working],
    ...["turn.completed", "idle"],
  ]);
  expect(events.find((event) => typeOf(event) === "requires_action").session.required_actions).toMatchObject([
    { turn_id: result.turn.id, request: { name: "shell", arguments: { command: "touch b.txt" } } },
  ]);
  const done = events.filter((event) => typeOf(event) === "turn.item.done");
  expect(done).toMatchObject([
    { output_index: 0, item: { type: "command_execution", status: "completed", exit_code: 0 } },
    { output_index: 1, item: { command: "touch c.txt", status: "failed", exit_code: null } },
    { output_index: 2, item: { type: "message", phase: "final_answer" } },
  ]);
  expect((await sessions.stream(id, { input: "Read it." }).finalResult()).output_text).toBe("It says one.");

  const turns = await collect(sessions.turns.list(id, { limit: 1, order: "asc" }));
  expect(turns.map(({ status }) => status)).toEqual(["completed", "completed", "completed"]);
  expect(turns[1]).toMatchObject({ id: result.turn.id, usage: result.turn.usage });
  const ofTurn = await collect(
    sessions.turns.items.list(turns[1].id, { session_id: id, order: "asc", limit: 1 }),
  );
  expect(ofTurn).toMatchObject([{ role: "user" }, ...done.map(({ item }) => item)]);
  expect((await sessions.items.list(id, { limit: 2 })).data[1]).toMatchObject({
    type: "mcp_call",
    name: "read_file",
    output: expect.stringContaining("one"),
  });

  const diff = await server.ok("GET", `/api/sessions/${id}/diff`);
  expect(diff.files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  expect(world.has("a.txt")).toBe(false);
  await server.ok("POST", `/api/sessions/${id}/apply`, { digest: diff.digest });
  expect([world.read("a.txt"), world.has("b.txt"), world.has("c.txt")]).toEqual(["one\n", true, false]);
});

test("a session can begin with its input, streamed or not, and a repeated request acts once", async () => {
  const { sessions, model } = await serveAgents([says("One."), says("Two."), says("Three."), says("Four.")]);
  const stream = await sessions.create({
    ...DEFAULT,
    environment: { type: "none" },
    input: "Go.",
    stream: true,
  });
  const events = await collect(stream.withResultCollection());
  expect([events[0], events.at(-1)].map(typeOf)).toEqual(["created", "idle"]);
  expect((await stream.finalResult()).output_text).toBe("One.");
  expect((await collect(await sessions.create({ stream: true }))).map(typeOf)).toEqual(["created", "idle"]);

  const once = { headers: { "Idempotency-Key": "make" } };
  const create = () => sessions.create({ ...DEFAULT, events: [message("Go.")] }, once);
  const [{ id }, again] = await Promise.all([create(), create()]);
  expect(again.id).toBe(id);
  const isIdle = () => eventually(async () => (await sessions.retrieve(id)).status, "idle");
  await isIdle();
  const send = (text) => sessions.events.create(id, { events: [message(text)], "Idempotency-Key": "say" });
  await send("More.");
  await isIdle();
  await send("More.");
  await expect(send("Other.")).rejects.toMatchObject({ status: 422 });
  expect((await sessions.turns.list(id)).data).toHaveLength(2);
  expect(model.requests).toHaveLength(3);
});

test("a failed, limited or cancelled turn leaves the session ready for the next message", async () => {
  const refuses = (_, response) => void response.writeHead(400).end("{}");
  const dear = { ...runs("true"), usage: { prompt_tokens: 60_000, completion_tokens: 10 } };
  const stuck = gated(DONE);
  const script = [refuses, dear, says("Raised."), stuck, runs("touch a"), says("Still here.")];
  const { sessions, world } = await serveAgents(script, { policy: { ...ASKS, limits: { max_cost_usd: 5 } } });
  const { id } = await sessions.create({ ...DEFAULT, spend_control: { limit: 7 } });
  const say = () => sessions.stream(id, { input: "Go." }).finalResult();
  await expect(say()).rejects.toMatchObject({ reason: "failed", turn: { error: { code: "server_error" } } });
  const { turn } = await say().catch((error) => error);
  expect(turn.error.code).toBe("usage_limit_exceeded");
  expect(turn.error.message).toContain("max_cost_usd of 0.07");
  expect((await sessions.retrieve(id)).spend_control).toEqual({ limit: 7, consumed: 6 });

  await expect(sessions.update(id, { spend_control: null })).rejects.toMatchObject({
    param: "spend_control",
  });
  await expect(sessions.update(id, { spend_control: { limit: 900 } })).rejects.toMatchObject({ status: 400 });
  await sessions.update(id, { spend_control: { limit: 400 } });
  expect((await say()).output_text).toBe("Raised.");

  const running = say().catch((error) => error);
  await stuck.reached;
  const send = (...events) => sessions.events.create(id, { events });
  await expect(send(message("Also."))).rejects.toMatchObject({ status: 409, code: "busy" });
  await send(CANCEL, message("This instead."));
  expect((await running).reason).toBe("cancelled");
  await eventually(async () => (await sessions.retrieve(id)).status, "requires_action");
  expect((await sessions.turns.list(id)).data[0]).toMatchObject({ status: "waiting", completed_at: null });
  await send(CANCEL);
  expect((await sessions.turns.list(id)).data[0].status).toBe("cancelled");
  expect((await say()).output_text).toBe("Still here.");
  expect(await world.staged(id)).toEqual([]);
});

test("a batch with a bad event does nothing at all", async () => {
  const { sessions, world, model } = await serveAgents([runs("touch a"), DONE, hangs], { policy: ASKS });
  const events = await until(sessions.create({ ...DEFAULT, input: "Go.", stream: true }), "requires_action");
  const { id, required_actions } = events.at(-1).session;
  const yes = answer(required_actions[0]);
  const send = (...events) => sessions.events.create(id, { events });
  for (const [batch, expected] of [
    [[yes, message("Also.")], { status: 400, param: "events.1" }],
    [[yes, answer(required_actions[0], "deny")], { status: 400, param: "events.1" }],
    [[yes, answer({ request_id: "none" })], { status: 404 }],
    [[yes, { type: "agent.session.input.tool_result" }], { status: 400, param: "events.1.type" }],
    [[CANCEL, message(" ")], { status: 400, param: "events" }],
    [[message("Go."), CANCEL], { status: 400, param: "events.1" }],
    [[message("Go.")], { status: 409, code: "waiting" }],
    [[], { status: 400, param: "events" }],
  ]) {
    await expect(send(...batch)).rejects.toMatchObject(expected);
  }
  world.setPolicy({ ...ASKS, models: { deny: ["fake/*"] } });
  await expect(send(CANCEL, message("Go."))).rejects.toMatchObject({ status: 403 });
  world.setPolicy(ASKS);
  expect(await sessions.retrieve(id)).toMatchObject({ status: "requires_action", required_actions });

  await send(answer(required_actions[0], "cancel"));
  await eventually(async () => (await sessions.retrieve(id)).status, "idle");
  expect(model.toolOutputs().at(-1)).toContain("dismissed");
});

test("items come in the same order through pages of any size, either way", async () => {
  const both = {
    text: "Two at once.",
    toolCalls: [call("glob", { pattern: "*" }), call("shell", { command: "true" })],
  };
  const script = [both, runs("true"), says(""), says(""), both, runs("touch a"), runs("true"), DONE];
  const { sessions } = await serveAgents(script, { policy: ASKS });
  const { id } = await sessions.create(DEFAULT);
  expect((await sessions.items.list(id)).data).toEqual([]);
  const streamed = new Map();
  for (const input of ["One.", "Two.", "Three."]) {
    const { events } = await converse(sessions, id, input);
    for (const { item } of events) if (item) streamed.set(item.id, item);
  }
  const all = [...streamed.values()];
  expect(all).toHaveLength(15);
  for (const limit of [1, 2, 3, 100]) {
    expect(await collect(sessions.items.list(id, { limit, order: "asc" }))).toEqual(all);
    expect(await collect(sessions.items.list(id, { limit }))).toEqual(all.toReversed());
  }
  for (const after of ["none", `item_${id}_2`, `item_${id}_99999`])
    await expect(sessions.items.list(id, { after })).rejects.toMatchObject({ status: 400, param: "after" });
});

test("sessions are listed, filtered, changed and deleted, those of other protocols too", async () => {
  const { sessions, server } = await serveAgents([runs("touch a"), DONE], { policy: ASKS });
  const other = await server.run({ metadata: { team: "a" } });
  const environment = { type: "self_hosted", workspace_directory: "app" } as const;
  const own = await sessions.create({ environment, metadata: { team: "b" } });
  const ids = async (query) => (await collect(sessions.list({ limit: 1, ...query }))).map(({ id }) => id);
  expect(await ids({ agent_id: "default" })).toEqual([own.id, other.session_id]);
  expect(await ids({ metadata: { team: "a" } })).toEqual([other.session_id]);
  expect(await ids({ agent_id: "none" })).toEqual([]);
  await expect(ids({ fleet_id: "a" })).rejects.toMatchObject({ status: 400, param: "fleet_id" });

  const { id, required_actions } = await sessions.retrieve(other.session_id);
  expect(required_actions).toMatchObject([{ request_id: other.approvals[0].id, turn_id: other.id }]);
  const { turn } = await server.ok("POST", `/api/approvals/${other.approvals[0].id}/answer`, {
    approved: true,
  });
  await server.ended(turn);
  expect(await sessions.turns.retrieve(turn.id, { session_id: id })).toMatchObject({
    id: other.id,
    status: "completed",
  });
  await expect(sessions.turns.retrieve(turn.id, { session_id: own.id })).rejects.toMatchObject({
    status: 404,
  });

  expect(await sessions.update(own.id, { metadata: null })).toMatchObject({ environment });
  expect((await sessions.retrieve(own.id)).metadata).toEqual({});
  await expect(sessions.update(id, { metadata: { workspace: "app" } })).rejects.toMatchObject({
    status: 400,
  });
  await expect(sessions.update(id, { agent: { model: "none" } })).rejects.toMatchObject({ status: 404 });
  expect(await sessions.delete(id)).toEqual({ id, object: "agent.session.deleted", deleted: true });
  expect(await ids({})).toEqual([own.id]);
});

test("a saved agent adds instructions to another, and the project's other agents are listed", async () => {
  const { agents, sessions, server, model } = await serveAgents([DONE, runs("touch a"), DONE]);
  const definition = { instructions: "Be careful.", policy: { tools: { deny: ["shell"] } } };
  await server.ok("PUT", "/api/definitions/careful", { definition });
  const about = { model: "default", name: "Poet", instructions: "Use rhymes.", metadata: { team: "a" } };
  const poet = await agents.create(about);
  expect(await agents.retrieve(poet.id)).toMatchObject({ object: "agent", ...about });
  const listed = await collect(agents.list({ limit: 1, order: "asc" }));
  expect(listed.map(({ id }) => id)).toEqual([poet.id, "careful", "default"]);

  const { id, agent } = await sessions.create({ agent: poet });
  expect(agent).toMatchObject({ id: poet.id, name: "Poet", model: "default" });
  const system = () => model.requests.at(-1).body.messages[0].content;
  await sessions.stream(id, { input: "Go." }).finalResult();
  expect(system().match(/Use rhymes/g)).toHaveLength(1);

  expect(await agents.update(poet.id, { model: "careful", name: null })).toMatchObject({
    ...about,
    model: "careful",
    name: null,
  });
  await agents.update("careful", { instructions: "Take care." });
  await sessions.stream(id, { input: "Go." }).finalResult();
  expect(system()).toContain("Take care.\n\nUse rhymes.");
  expect(await server.world.staged(id)).toEqual([]);

  await expect(agents.update("careful", { model: "default" })).rejects.toMatchObject({ param: "model" });
  await expect(agents.create({ model: poet.id })).rejects.toMatchObject({ status: 400, param: "model" });
  const mixed = { agent_id: "careful", agent: { model: "default" } };
  await expect(sessions.create(mixed)).rejects.toMatchObject({ param: "agent.model" });
  expect(await agents.delete(poet.id)).toMatchObject({ object: "agent.deleted", deleted: true });
  await expect(sessions.create({ agent_id: poet.id })).rejects.toMatchObject({ status: 404 });
  expect((await sessions.update(id, { agent: { model: "careful" } })).agent.id).toBe("careful");
});

test("what cannot be honoured is refused by name, and a route that is not served says so", async () => {
  const { agents, sessions, world } = await serveAgents([]);
  const image = { role: "user", content: [{ type: "input_image", image_url: "data:," }] };
  const refused = {
    "environment.type": { environment: { type: "openai_hosted" } },
    "environment.workspace_directory": {
      environment: { type: "self_hosted", workspace_directory: world.project },
    },
    "metadata.workspace": {
      environment: { type: "self_hosted", workspace_directory: "app" },
      metadata: { workspace: "b" },
    },
    "agent.tools": { agent: { tools: [{ type: "web_search" }] } },
    "agent.text.format.type": { agent: { text: { format: { type: "json_schema", schema: {} } } } },
    "agent.multi_agent.enabled": { agent: { multi_agent: { enabled: true } } },
    "agent.experimental.time_awareness": { agent: { experimental: { time_awareness: true } } },
    "agent.default_environment.type": { agent: { default_environment: { type: "openai_hosted" } } },
    "agent.model": { agent: { model: "../agent.yaml" } },
    "access_programs.cyber": { access_programs: { cyber: "daybreak_red" } },
    expires_after: { expires_after: { anchor: "last_active_at", minutes: 5 } },
    review: { review: "auto_review" },
    vault_ids: { vault_ids: ["vault_1"] },
    "spend_control.limit": { spend_control: { limit: 0 } },
    "input.0.content.0.type": { input: [image] },
    input: { input: "" },
    events: { input: "Go.", events: [message("Go.")] },
    colour: { colour: "red" },
  };
  for (const [param, body] of Object.entries(refused)) {
    const expected = { status: 400, type: "invalid_request_error", param };
    await expect(sessions.create(body)).rejects.toMatchObject(expected);
  }
  await expect(sessions.create({ metadata: { workspace: world.project } })).rejects.toMatchObject({
    status: 404,
  });
  await expect(agents.create({ model: "default", ...refused["agent.tools"].agent })).rejects.toMatchObject({
    param: "tools",
  });
  expect((await sessions.list()).data).toEqual([]);

  const tuning = {
    reasoning: { effort: "high" },
    service_tier: "flex",
    text: { verbosity: "low" },
    compaction: {},
  };
  const harmless = {
    prompt_cache_options: { ttl: "12h" },
    review: "none",
    vault_ids: [],
    expires_after: null,
  };
  const { id } = await sessions.create({
    agent: { model: "default", tools: [], ...tuning },
    ...harmless,
  });
  for (const ask of [
    () => agents.environments.list(),
    () => agents.automations.create({ schedule: {} }),
    () => sessions.artifacts.list(id),
  ]) {
    await expect(ask()).rejects.toMatchObject({
      status: 404,
      message: expect.stringContaining("no route"),
      type: "invalid_request_error",
    });
  }
});

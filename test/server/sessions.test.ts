import { expect, test } from "vitest";
import { DONE, hangs, runs, says } from "../support/scripted-model.ts";
import { collect, eventually, framesOf, gated, Served, serve } from "../support/server.ts";

const ASKS = { tools: { ask: ["shell(touch*)"] } };

test("a session holds a conversation, and its work is staged for the command line too", async () => {
  const { server, world, model } = await serve([
    runs("echo one > a.txt"),
    says("Wrote it."),
    runs("cat a.txt"),
    DONE,
  ]);
  const first = await server.run({ workspace: "app", instructions: "Be brief." });
  expect(first).toMatchObject({ status: "completed", text: "Wrote it.", origin: first.id });
  expect(await server.next(first)).toMatchObject({ status: "completed", text: "Done." });
  expect(model.toolOutputs().at(-1)).toContain("one");
  expect(model.requests.at(-1).body.messages[0].content).toContain("Be brief.");
  expect(world.has("a.txt")).toBe(false);

  const session = await server.ok("GET", `/api/sessions/${first.session_id}`);
  expect(session).toMatchObject({ status: "completed", title: "Do the task.", usage: { input_tokens: 400 } });
  expect((await world.paddock(["run", "--resume", session.id, "More."])).stderr).toContain("through the API");
  expect((await world.paddock(["apply", session.id])).code).toBe(0);
  expect(world.read("a.txt")).toBe("one\n");

  await server.ok("DELETE", `/api/sessions/${session.id}`);
  expect((await server.request("GET", `/api/turns/${first.id}`)).status).toBe(404);
});

test("a refused turn leaves no session, and a refused session is not made", async () => {
  const { server, model } = await serve([], { policy: { models: { deny: ["fake/*"] } } });
  for (const [path, body] of [
    ["/api/turns", { prompt: "Go." }],
    ["/api/sessions", {}],
  ]) {
    expect(await server.request("POST", path, { body })).toMatchObject({
      status: 403,
      body: { error: { code: "refused" } },
    });
  }
  expect((await server.ok("GET", "/api/sessions")).data).toEqual([]);
  expect(model.requests).toEqual([]);
});

test("an answer carries the turn on, whether it comes through the API or the command line", async () => {
  const { server, world, model } = await serve([runs("touch a"), runs("touch b"), DONE], { policy: ASKS });
  const first = await server.run();
  expect(first.status).toBe("waiting");
  const early = await server.request("POST", `/api/sessions/${first.session_id}/turns`, {
    body: { prompt: "Hello?" },
  });
  expect(early.body.error.code).toBe("waiting");

  const { data: open } = await server.ok("GET", "/api/approvals");
  expect(open).toMatchObject([{ id: first.approvals[0].id, input: { command: "touch a" } }]);
  const { turn } = await server.ok("POST", `/api/approvals/${open[0].id}/answer`, { approved: true });
  const second = await server.ended(turn);
  expect(second).toMatchObject({ status: "waiting", origin: first.id });
  const changed = await server.request("POST", `/api/approvals/${open[0].id}/answer`, {
    body: { approved: false },
  });
  expect(changed.status).toBe(409);

  await world.paddock(["approvals", "deny", second.approvals[0].id, "--reason", "one is enough"]);
  await eventually(
    async () => (await server.ok("GET", `/api/sessions/${first.session_id}`)).status,
    "completed",
  );
  expect(model.toolOutputs().at(-1)).toContain("one is enough");
  expect(await world.staged(first.session_id)).toEqual(["added a"]);
});

test("cancelling ends a running turn or a wait, and the session goes on", async () => {
  const stuck = gated(DONE);
  const { server, world } = await serve([stuck, runs("touch a"), says("Still here.")], { policy: ASKS });
  const running = await server.ok("POST", "/api/turns", { prompt: "Go." });
  const path = `/api/sessions/${running.session_id}`;
  await stuck.reached;
  expect((await server.request("POST", `${path}/turns`, { body: { prompt: "Also." } })).body.error.code).toBe(
    "busy",
  );
  expect((await server.ok("POST", `${path}/cancel`)).turn).toMatchObject({
    id: running.id,
    status: "cancelled",
  });

  const waiting = await server.next(running);
  expect((await server.ok("POST", `${path}/cancel`)).turn).toMatchObject({
    origin: waiting.id,
    status: "cancelled",
  });
  expect((await server.ok("GET", `/api/approvals/${waiting.approvals[0].id}`)).status).toBe("withdrawn");
  expect((await server.next(running)).text).toBe("Still here.");
  expect(await world.staged(running.session_id)).toEqual([]);
});

test("after a crash the turn is marked as interrupted, its stream reads on, and the session goes on", async () => {
  const { server, world, model } = await serve([runs("echo kept > a.txt"), hangs, runs("cat a.txt"), DONE]);
  const turn = await server.ok("POST", "/api/turns", { prompt: "Go." });
  let seen = 0;
  for await (const { data } of framesOf(await server.fetch("GET", `/api/turns/${turn.id}/stream`))) {
    seen = data.seq;
    if (data.type === "tool_result") break;
  }
  await eventually(() => model.requests.length, 2);
  await server.stop("SIGKILL");

  const again = await Served.start(world);
  const headers = { "last-event-id": String(seen) };
  const rest = await collect(framesOf(await again.fetch("GET", `/api/turns/${turn.id}/stream`, { headers })));
  const stored = rest.slice(0, -1).map(({ data }) => data.seq);
  expect(stored).toEqual(stored.map((_, index) => seen + 1 + index));
  expect(rest.at(-1).data).toMatchObject({ type: "result", status: "failed" });
  expect((await again.ok("GET", `/api/turns/${turn.id}`)).status).toBe("interrupted");
  expect((await again.next(turn)).status).toBe("completed");
  expect(model.toolOutputs().at(-1)).toContain("kept");
});

test("a list can be paged while its sessions are deleted, and a cap is named as the request's", async () => {
  const { server } = await serve([runs("true")], { policy: { limits: { max_cost_usd: 5 } } });
  const made = [];
  for (const _ of [1, 2, 3]) made.push((await server.ok("POST", "/api/sessions", {})).id);
  const seen = [];
  for (let has_more = true; has_more; ) {
    const found = await server.ok(
      "GET",
      `/api/sessions?order=asc&limit=1${seen[0] ? `&after=${seen.at(-1)}` : ""}`,
    );
    seen.push(found.data[0].id);
    await server.ok("DELETE", `/api/sessions/${seen.at(-1)}`);
    has_more = found.has_more;
  }
  expect(seen).toEqual(made);

  const above = await server.request("POST", "/api/turns", { body: { prompt: "Go.", max_cost_usd: 9 } });
  expect(above.body.error.message).toMatch(/^max_cost_usd 9 is above the limit of 5/);
  const stopped = await server.run({ max_steps: 1 });
  expect([stopped.status, JSON.stringify(stopped.error)]).toEqual([
    "limit",
    expect.not.stringContaining("--"),
  ]);
});

test("a client's earlier conversation is kept although its first turn is cancelled in the queue", async () => {
  const first = gated(DONE);
  const { server, model } = await serve([first, DONE], { settings: { max_turns: 1 } });
  await server.ok("POST", "/api/turns", { prompt: "Take the slot." });
  await first.reached;
  const input = [
    { role: "user", content: "The word is heron." },
    { role: "assistant", content: "Noted." },
    { role: "user", content: "Never mind." },
  ];
  const { status, paddock } = await server.ok("POST", "/v1/responses", {
    model: "default",
    input,
    background: true,
  });
  expect(status).toBe("queued");
  await server.ok("POST", `/api/sessions/${paddock.session_id}/cancel`);
  first.open();
  await server.next(paddock);
  expect(model.requests[1].body.messages.slice(1).map(({ content }) => content)).toEqual([
    "The word is heron.",
    "Noted.",
    "Go on.",
  ]);
});

test("what a turn sets stays for the session, on every protocol, but for its instructions", async () => {
  const { server, model } = await serve([DONE, DONE, runs("touch a"), DONE]);
  await server.ok("PUT", "/api/definitions/reader", { definition: { mode: "read_only" } });
  const first = await server.run({ max_cost_usd: 1, instructions: "Always." });
  const path = `/sessions/${first.session_id}`;
  expect((await server.next(first, { max_cost_usd: 0.0001 })).status).toBe("limit");
  expect((await server.next(first)).status).toBe("limit");
  const raised = await server.next(first, { max_cost_usd: 2, instructions: "Once." });
  expect(model.requests[1].body.messages[0].content).toContain("Always.\n\nOnce.");
  expect((await server.ok("GET", `/v1/agents${path}`)).spend_control.limit).toBe(200);

  await server.ok("POST", `/v1/agents${path}`, { agent: { model: "reader" } });
  const response = await server.ok("POST", "/v1/responses", {
    previous_response_id: `resp_${raised.id}`,
    input: "Write.",
  });
  expect([response.model, response.instructions, response.status]).toEqual([
    "reader",
    "Always.",
    "completed",
  ]);
  expect((await server.ok("GET", `/api${path}/diff`)).files).toEqual([]);
});

test("a misspelt field is named, and not the one that it leaves missing", async () => {
  const { server } = await serve([]);
  const { id } = await server.ok("POST", "/api/sessions", {});
  const refused = await server.request("POST", `/api/sessions/${id}/turns`, { body: { promt: "Go." } });
  expect([refused.status, refused.body.error.param]).toEqual([400, "promt"]);
});

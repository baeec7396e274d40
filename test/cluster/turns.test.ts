import { expect, test } from "vitest";
import { agentsOf, DEFAULT } from "../support/agents-client.ts";
import { Cluster } from "../support/cluster/cluster.ts";
import { historiesOf, ownTemporal, temporalClient } from "../support/cluster/temporal.ts";
import { ANSWER, FORM, presents } from "../support/frames.ts";
import { hangs, runs, says } from "../support/scripted-model.ts";
import { collect, eventually, framesOf, gated, TOKEN } from "../support/server.ts";
import { signIn, statusOfMe } from "../support/sign-in.ts";
import { collector, scrape } from "../support/telemetry.ts";

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";

const begin = (server, prompt, more = {}) => server.ok("POST", "/api/turns", { prompt, ...more });
const cancel = async (server, { session_id }) =>
  (await server.ok("POST", `/api/sessions/${session_id}/cancel`, {})).turn;

async function refusalOf(server, method, path, body = undefined) {
  const reply = await server.request(method, path, { body });
  return `${reply.status} ${reply.body?.error?.code}`;
}

test("an accepted turn waits in the store for Temporal and a worker, and outlives its server", async () => {
  const temporal = await ownTemporal();
  const cluster = await Cluster.create({ temporal: temporal.address, env: { PADDOCK_MAX_QUEUED: "2" } });
  cluster.policy = { limits: { max_cost_usd: 1 } };
  const forgetful = cluster.machine();
  forgetful.configure({ transcripts: false });
  const [a, b, refused] = await Promise.all([
    cluster.server(),
    cluster.server(),
    forgetful.paddock(["serve", "--port", "0"]),
  ]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("transcripts") });
  await temporal.kill();

  const dear = await a.request("POST", "/api/turns", { body: { prompt: "Dear.", max_cost_usd: 2 } });
  expect([dear.status, dear.text]).toEqual([400, expect.stringContaining("max_cost_usd")]);
  const replies = await Promise.all(
    [a, b, a, b, a, b].map((server, index) =>
      server.request("POST", "/api/turns", { body: { prompt: `Task ${index}.` } }),
    ),
  );
  expect(replies.map(({ status }) => status).sort()).toEqual([202, 202, 429, 429, 429, 429]);
  const [kept, dropped] = replies.filter(({ status }) => status === 202).map(({ body }) => body);
  expect((await b.ok("GET", "/api/sessions")).data.map(({ status }) => status)).toEqual(["queued", "queued"]);
  expect((await scrape(b)).sum("paddock_turns_queued")).toBe(2);

  const session = `/api/sessions/${kept.session_id}`;
  expect([
    await refusalOf(b, "POST", `${session}/turns`, { prompt: "More." }),
    await refusalOf(b, "POST", `${session}/discard`, {}),
    await refusalOf(b, "DELETE", session),
  ]).toEqual(Array(3).fill("409 busy"));
  expect(await cancel(b, dropped)).toMatchObject({ status: "cancelled", started_at: null });

  await Promise.all([a.stop("SIGKILL"), b.stop("SIGKILL")]);
  await temporal.start();
  const [c] = await Promise.all([cluster.server(), cluster.worker()]);
  expect(await c.ended(kept)).toMatchObject({ status: "completed", text: "Done." });
  expect(cluster.model.requests).toHaveLength(1);
});

test("two servers are one to a client, and a session outlives its workers", async () => {
  const traces = await collector();
  // With less time, a worker on a busy machine could be passed over for its own session.
  const env = { ...traces.env, OTEL_BSP_SCHEDULE_DELAY: "100", PADDOCK_WORKER_TIMEOUT_SECONDS: "10" };
  const cluster = await Cluster.create({ env });
  cluster.policy = { tools: { ask: ["shell(echo asked*)"] }, runtimes: { allow: ["native", "command"] } };
  const [a, b, ...workers] = await Promise.all([
    cluster.server(),
    cluster.server(),
    cluster.worker(),
    cluster.worker(),
  ]);

  // Sign-ins, idempotency keys and a session's order.
  expect(await statusOfMe(b, (await signIn(a)).as())).toBe(200);
  const headers = { "idempotency-key": "once", traceparent: `00-${TRACE}-00f067aa0ba902b7-01` };
  const twice = [a, b].map((server) => server.ok("POST", "/api/turns", { prompt: "Once." }, { headers }));
  const [first, repeat] = await Promise.all(twice);
  expect(repeat.id).toBe(first.id);
  expect(await b.ended(first)).toMatchObject({ status: "completed" });
  expect(cluster.requestsFor("Once.")).toHaveLength(1);
  const [warm] = cluster.askersOf("Once.", workers);
  const [other] = workers.filter((worker) => worker !== warm);
  await eventually(() => traces.spans().some(({ traceId }) => traceId === TRACE), true);
  await eventually(async () => (await scrape(warm)).sum("paddock_turns_total", { status: "completed" }), 1);

  // The session stays with its worker, whichever server is asked.
  cluster.replies.set("Write.", runs("echo kept > note.txt; echo warm > /tmp/mark"));
  cluster.replies.set("Read.", runs("cat note.txt /tmp/mark"));
  await a.next(first, { prompt: "Write." });
  for (const server of [b, a, b])
    expect((await server.next(first, { prompt: "Read." })).text).toContain("kept");
  expect(new Set(cluster.askersOf("Read.", workers))).toEqual(new Set([warm]));

  // Every protocol. Two requests of one chat, at two servers, make one session.
  const response = await a.ok("POST", "/v1/responses", { model: "default", input: "Respond." });
  const following = { model: "default", input: "Again.", previous_response_id: response.id };
  expect(await b.ok("POST", "/v1/responses", following)).toMatchObject({ status: "completed" });
  const made = await agentsOf(a).sessions.create(DEFAULT);
  const reply = await agentsOf(b).sessions.stream(made.id, { input: "Speak." }).finalResult();
  expect(reply.output_text).toBe("Done.");
  const chat = {
    id: "chat",
    messages: [{ id: "m", role: "user", parts: [{ type: "text", text: "Chat." }] }],
  };
  const chats = await Promise.all(
    [a, b].map((server) => server.request("POST", "/api/chat", { body: chat })),
  );
  expect(chats.map(({ text }) => text)).toContainEqual(expect.stringContaining("Done."));
  expect(cluster.requestsFor("Chat.")).toHaveLength(1);

  // A program works at a worker too, through that one's gateway, and on the same session's files.
  const body = '{"model":"\'$OPENAI_MODEL\'","messages":[{"role":"user","content":"Program."}]}';
  const call = `curl -sf "$OPENAI_BASE_URL/chat/completions" -H "authorization: Bearer $OPENAI_API_KEY"`;
  const command = ["sh", "-c", `${call} --json '${body}' >/dev/null; cat note.txt`];
  await a.ok("PUT", "/api/definitions/program", { definition: { runtime: "command", command } });
  expect((await b.next(first, { agent: "program" })).text).toContain("kept");
  expect(cluster.askersOf("Program.", workers)).toEqual([warm]);

  // Questions and frames are answered at the server that did not take the prompt.
  cluster.replies.set("Ask.", runs("echo asked and answered"));
  cluster.replies.set("Show.", presents(FORM));
  const [asking, showing] = await Promise.all([
    a.run({ prompt: "Ask." }),
    a.run({ prompt: "Show.", frames: true }),
  ]);
  const approved = await b.ok("POST", `/api/approvals/${asking.approvals[0].id}/answer`, { approved: true });
  const answered = await b.ok("POST", `/api/frames/${showing.approvals[0].id}/answer`, ANSWER);
  expect((await a.ended(approved.turn)).text).toContain("asked and answered");
  expect((await a.ended(answered.turn)).text).toContain("ship");

  // A cancellation names the key that asked.
  cluster.replies.set("Hang.", hangs);
  const hanging = await begin(a, "Hang.");
  await eventually(() => cluster.requestsFor("Hang.").length, 1);
  expect(await refusalOf(b, "POST", `/api/sessions/${hanging.session_id}/turns`, { prompt: "More." })).toBe(
    "409 busy",
  );
  expect(await cancel(b, hanging)).toMatchObject({
    status: "cancelled",
    error: { message: expect.stringMatching(/^Cancelled by key_/) },
  });

  // A sandbox lives in one server. The other says so, and one that starts leaves it alone.
  const sandbox = await a.ok("POST", "/api/sandboxes", {});
  const c = await cluster.server();
  const elsewhere = await c.request("GET", `/api/sandboxes/${sandbox.id}`);
  expect([elsewhere.status, elsewhere.text]).toEqual([409, expect.stringContaining("the one that made it")]);
  await a.ok("DELETE", `/api/sandboxes/${sandbox.id}`);

  // A turn that a dead worker had begun is not run again, and the session's files are at the next worker.
  cluster.replies.set("Die.", hangs);
  const doomed = await a.ok("POST", `/api/sessions/${first.session_id}/turns`, {
    prompt: "Die.",
    agent: "default",
  });
  await eventually(() => cluster.askersOf("Die.", workers), [warm]);
  cluster.replies.delete("Die.");
  await warm.stop("SIGKILL");
  expect(await b.ended(doomed)).toMatchObject({ status: "interrupted" });
  expect((await b.next(first, { prompt: "Read." })).text).toContain("kept");
  expect(cluster.askersOf("Read.", workers).at(-1)).toBe(other);

  // Temporal has heard only ids.
  const client = await temporalClient(cluster.env);
  for (const { id } of [first, doomed]) {
    const workflowId = `${cluster.env.PADDOCK_TEMPORAL_TASK_QUEUE}/turn/${id}`;
    await client.workflow.getHandle(workflowId).result();
    const [{ bytes }] = await historiesOf(client, workflowId);
    expect([id, "Once.", "Die.", TOKEN, TRACE, "sk-fake"].filter((text) => bytes.includes(text))).toEqual([
      id,
    ]);
  }
  expect(cluster.requestsFor("Die.")).toHaveLength(1);

  // A server and a worker that drain both see a turn to its end.
  const slow = gated(says("In time."));
  cluster.replies.set("Slow.", slow);
  const stream = await c.fetch("GET", `/api/turns/${(await begin(c, "Slow.")).id}/stream`);
  await slow.reached;
  const stopping = [c.stop(), other.stop()];
  for (const each of [c, other])
    await eventually(async () => (await each.request("GET", "/health")).body.status, "draining");
  slow.open();
  expect((await collect(framesOf(stream))).at(-1).data).toMatchObject({ type: "result", text: "In time." });
  expect((await Promise.all(stopping)).map(({ code }) => code)).toEqual([0, 0]);
  await cluster.verifiedTrail();
});

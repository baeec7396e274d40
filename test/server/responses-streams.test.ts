import { run } from "@openai/agents";
import { expect, test } from "vitest";
import {
  ASKS,
  agentOf,
  assistant,
  clientOf,
  IN_APP,
  questionsOf,
  refusalOf,
  user,
} from "../support/responses.ts";
import { call, calls, DONE, hangs, runs, says } from "../support/scripted-model.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { collect, eventually, gated, Served, serve } from "../support/server.ts";
import { World } from "../support/world.ts";

const replay = async ({ responses }, id, more = {}) =>
  collect(await responses.retrieve(id, { stream: true, ...more }));

/** Reads up to an event of that type, and hangs up. */
async function readUntil(stream, type) {
  const seen = [];
  for await (const event of stream) if (seen.push(event) && event.type === type) break;
  return seen;
}

test("a client that vanishes stops nothing and reads on, with the same events after a restart", async () => {
  const last = gated(says("It is all done now."));
  const { server, world, model } = await serve([{ text: "Let me look.", ...runs("echo hi") }, last]);
  const client = clientOf(server);
  const options = { headers: { "Idempotency-Key": "one" } };
  const create = () => client.responses.create({ input: "Go.", stream: true }, options);
  const seen = await readUntil(await create(), "response.mcp_call.completed");
  const { id } = seen[0].response;
  await last.reached;
  expect(await client.responses.retrieve(id)).toMatchObject({
    status: "in_progress",
    output: [{ type: "message" }, { type: "mcp_call", status: "completed" }],
  });
  expect((await refusalOf(client.responses.delete(id))).code).toBe("busy");

  const resumed = await client.responses.retrieve(id, { stream: true, starting_after: seen.length - 1 });
  const repeated = await create();
  last.open();
  const all = [...seen, ...(await collect(resumed))];
  expect(all.map(({ sequence_number }) => sequence_number)).toEqual([...all.keys()]);
  expect(all.at(-1).type).toBe("response.completed");
  expect(await collect(repeated)).toEqual(all);
  expect(model.requests).toHaveLength(2);
  expect((await refusalOf(client.responses.create({ input: "Other." }, options))).status).toBe(422);

  await server.stop();
  const again = clientOf(await Served.start(world));
  expect(await replay(again, id)).toEqual(all);
  expect(await replay(again, id, { starting_after: 9999 })).toEqual(all.slice(-1));
  expect(await again.responses.retrieve(id)).toMatchObject(all.at(-1).response);
  const final = await again.responses.stream({ response_id: id, starting_after: 3 }).finalResponse();
  expect(final.output_text).toContain("It is all done now.");
});

test("a background response is polled or cancelled, and so is a question", async () => {
  const [stuck, stuckAgain] = [gated(DONE), gated(DONE)];
  const { server, model } = await serve([stuck, runs("touch a"), DONE, stuckAgain], { policy: ASKS });
  const { responses } = clientOf(server);
  const stream = responses.stream({ input: "Go.", background: true });
  const created = await stream.emitted("response.created");
  expect(created.response).toMatchObject({ status: "queued", background: true });
  await stuck.reached;
  const cancelled = await responses.cancel(created.response.id);
  expect(cancelled).toMatchObject({ id: created.response.id, status: "cancelled" });
  expect((await stream.finalResponse()).status).toBe("cancelled");

  const waiting = await responses.create({ previous_response_id: cancelled.id, input: "Make a." });
  const withdrawn = await responses.cancel(waiting.id);
  expect(withdrawn).toMatchObject({ status: "cancelled", previous_response_id: waiting.id });
  const path = `/api/approvals/${questionsOf(waiting)[0].paddock.id}`;
  expect((await server.ok("GET", path)).status).toBe("withdrawn");

  const { id } = await responses.create({
    previous_response_id: withdrawn.id,
    input: "On.",
    background: true,
  });
  await eventually(async () => (await responses.retrieve(id)).status, "completed");
  expect(await responses.cancel(id)).toMatchObject({ status: "completed" });

  const running = run(agentOf(server), "Go.");
  await stuckAgain.reached;
  const [session] = (await server.ok("GET", "/api/sessions")).data;
  await server.ok("POST", `/api/sessions/${session.id}/cancel`);
  expect([(await running).finalOutput, model.requests.length]).toEqual(["Cancelled.", 4]);
});

test("a provider's refusal, a limit, a revoked key and a shutdown each end a stream with its last event", async () => {
  const unauthorized = (_, response) => void response.writeHead(401).end("{}");
  const settings = { keep_alive_seconds: 0.2, drain_seconds: 0.2 };
  const { server, world, model } = await serve([unauthorized, runs("true"), hangs, hangs], { settings });
  const client = clientOf(server);
  const lastOf = async (stream) => (await collect(await stream)).at(-1);
  expect(await lastOf(client.responses.stream({ input: "Go." }))).toMatchObject({
    type: "response.failed",
    response: { status: "failed", error: { code: "server_error" } },
  });
  expect(await lastOf(client.responses.stream({ input: "Go.", paddock: { max_steps: 1 } }))).toMatchObject({
    type: "response.incomplete",
    response: { status: "incomplete", error: { message: expect.stringContaining("max_steps") } },
  });

  const { id, key } = await world.json(["keys", "create", "--name", "brief", "--role", "runner"]);
  const { responses } = clientOf(server, key);
  const [streamed, waited] = [lastOf(responses.stream({ input: "Go." })), responses.create({ input: "Go." })];
  await eventually(() => model.requests.length, 4);
  await world.paddock(["keys", "revoke", id]);
  const cut = await streamed;
  expect(cut).toMatchObject({ type: "response.failed", response: { error: { code: "unauthenticated" } } });
  expect(await waited).toMatchObject({ status: "failed", error: { code: "unauthenticated" } });

  const position = { stream: true, starting_after: cut.sequence_number };
  const rest = await client.responses.retrieve(cut.response.id, position);
  await server.stop();
  expect(await collect(rest)).toMatchObject([
    {
      type: "response.failed",
      sequence_number: cut.sequence_number + 1,
      response: { error: { message: expect.stringContaining("shut down") } },
    },
  ]);
});

test("a request that waits gets its headers while the turn still runs", async () => {
  const slow = gated(DONE);
  const { server } = await serve([slow], { settings: { keep_alive_seconds: 0.1 } });
  const request = clientOf(server).responses.create({ input: "Go." });
  expect((await request.asResponse()).status).toBe(200);
  slow.open();
  expect((await request).output_text).toBe("Done.");
});

test("a response holds only so much tool output", async () => {
  const reads = Array(100).fill(call("read_file", { path: "big.txt" }));
  const { server } = await serve([calls(...reads)], {
    files: { "big.txt": `${"a".repeat(999)}\n`.repeat(99) },
  });
  const { output } = await clientOf(server).responses.create({
    input: "Go.",
    paddock: { max_steps: 1 },
    ...IN_APP,
  });
  expect(output).toHaveLength(100);
  expect(output[0].output).toContain("a".repeat(999));
  expect(output[99].output).toContain("Left out");
});

test("reasoning is an item of its own, which a client may send back", async () => {
  const world = new World();
  const script = [{ reasoning: "Let me think.", text: "Four." }, DONE];
  await useProvider(world, { api: "anthropic", model: "claude-sonnet-4-5" }, script);
  const { responses } = clientOf(await Served.start(world));
  const first = await responses.stream({ input: "Two and two?" }).finalResponse();
  expect(first.output).toMatchObject([
    { type: "reasoning", summary: [{ text: "Let me think." }] },
    { type: "message" },
  ]);
  const second = await responses.create({ input: [user("Two and two?"), ...first.output, user("Thanks.")] });
  expect(second.paddock.session_id).toBe(first.paddock.session_id);
});

test("with transcripts off a resent history keeps its context, and nothing can be read later", async () => {
  const world = new World();
  const model = await world.useModel([says("Said once."), DONE]);
  world.configure({ transcripts: false });
  const server = await Served.start(world);
  const { responses } = clientOf(server);
  const headers = { "Idempotency-Key": "one" };
  const create = () => responses.create({ input: "Asked once.", instructions: "Told once." }, { headers });
  const first = await create();
  expect((await refusalOf(create())).code).toBe("unsupported");
  expect(first.output_text).toBe("Said once.");
  await responses.create({ input: [user("Asked once."), ...first.output, assistant("More."), user("On.")] });
  expect(model.requests.at(-1).raw).toContain("Said once.");
  expect(await responses.retrieve(first.id)).toMatchObject({
    status: "completed",
    output: [],
    instructions: null,
  });
  expect((await refusalOf(responses.create({ input: "Go.", background: true }))).param).toBe("background");
  expect((await refusalOf(responses.retrieve(first.id, { stream: true }))).param).toBe("stream");
});

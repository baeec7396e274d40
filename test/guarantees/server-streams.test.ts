import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { DONE, hangs, says } from "../support/scripted-model.ts";
import { collect, eventually, framesOf, gated, Served, serve, TOKEN } from "../support/server.ts";
import { storedBytes } from "../support/vault.ts";
import { World } from "../support/world.ts";

const chatBody = { messages: [{ role: "user", parts: [{ type: "text", text: "Go." }] }] };

/** Starts one streamed turn on each protocol. Each gives the stream's response, and says what its last frames are. */
const STREAMS = {
  own: {
    async open(server) {
      const { id } = await server.ok("POST", "/api/turns", { prompt: "Go." });
      return server.fetch("GET", `/api/turns/${id}/stream`);
    },
    failed: [{ type: "result", status: "failed" }],
  },
  responses: {
    open: (server) =>
      server.fetch("POST", "/v1/responses", { body: { model: "default", input: "Go.", stream: true } }),
    failed: [{ type: "response.failed" }],
  },
  agents: {
    open: (server) =>
      server.fetch("POST", "/v1/agents/sessions", {
        body: { agent: { model: "default" }, input: "Go.", stream: true },
      }),
    failed: [{ type: "agent.session.turn.failed" }, { type: "agent.session.idle" }],
  },
  chat: {
    open: (server) => server.fetch("POST", "/api/chat", { body: chatBody }),
    failed: [{ type: "finish" }, { type: "error" }, "[DONE]"],
  },
};
const dataOf = async (response) => (await collect(framesOf(response))).map(({ data }) => data);

test("every stream ends with its terminal frames when the model fails, whose status is never ours", async () => {
  const refuses = (_request, response) => void response.writeHead(401).end('{"error":{"message":"bad key"}}');
  const { server } = await serve(Array(5).fill(refuses));
  for (const { open, failed } of Object.values(STREAMS)) {
    const response = await open(server);
    expect(response.status).toBe(200);
    expect((await dataOf(response)).slice(-failed.length)).toMatchObject(failed);
  }
  const whole = await server.request("POST", "/v1/responses", { body: { model: "default", input: "Go." } });
  expect([whole.status, whole.body.status]).toEqual([200, "failed"]);
});

test("a turn with nothing to show says so, and one that has said something does not", async () => {
  const shown = [STREAMS.responses, STREAMS.agents, STREAMS.chat];
  const { server } = await serve(shown.flatMap(() => [says(" \n"), DONE]));
  for (const { open } of shown) {
    expect(await (await open(server)).text()).toContain("finished without a reply");
    expect(await (await open(server)).text()).not.toContain("finished without a reply");
  }
});

test("SIGTERM lets a turn finish, takes no new one, and ends the streams of those that overstay", async () => {
  const finishing = gated(DONE);
  const { server, world, model } = await serve([finishing, ...Array(4).fill(hangs)], {
    settings: { drain_seconds: 2 },
  });
  const finished = await STREAMS.own.open(server);
  await finishing.reached;
  const stuck = await Promise.all(Object.values(STREAMS).map(({ open }) => open(server)));
  await eventually(() => model.requests.length, 5);

  const exit = server.stop();
  await eventually(async () => (await server.request("GET", "/health")).status, 503);
  const late = await server.request("POST", "/api/turns", { body: { prompt: "Late." } });
  finishing.open();
  expect([late.status, late.body.error.code, late.headers.get("retry-after")]).toEqual([
    503,
    "draining",
    "5",
  ]);
  expect((await dataOf(finished)).at(-1)).toMatchObject({ type: "result", status: "completed" });
  for (const [index, { failed }] of Object.values(STREAMS).entries()) {
    expect((await dataOf(stuck[index])).slice(-failed.length)).toMatchObject(failed);
  }
  expect((await exit).code).toBe(0);

  const { data: sessions } = await (await Served.start(world)).ok("GET", "/api/sessions?order=asc");
  expect(sessions.map(({ status }) => status)).toEqual(["completed", ...Array(4).fill("interrupted")]);
});

test("a quiet turn is kept alive, and to stop one session stops no other", async () => {
  const steps = [gated(DONE), gated(DONE)];
  const { server } = await serve([...steps, DONE], { settings: { keep_alive_seconds: 0.05 } });
  const turns = [];
  for (const step of steps) {
    turns.push(await server.ok("POST", "/api/turns", { prompt: "Go." }));
    await step.reached;
  }
  let heard = "";
  for await (const text of (await server.fetch("GET", `/api/turns/${turns[0].id}/stream`)).body) {
    heard += Buffer.from(text);
    if (heard.split(": keep-alive\n\n").length > 3) break;
  }
  expect(heard).not.toContain('"result"');

  for (const path of ["/api/sessions/cancel", "/api/sessions//cancel", "/api/sessions/%25/cancel"]) {
    expect([404, 405]).toContain((await server.request("POST", path)).status);
  }
  await server.ok("POST", `/api/sessions/${turns[1].session_id}/cancel`);
  steps[0].open();
  const ended = await Promise.all(turns.map((turn) => server.ended(turn)));
  expect(ended.map(({ status }) => status)).toEqual(["completed", "cancelled"]);
  expect((await server.run()).status).toBe("completed");
});

test("turns and subscribers past their caps get 429, and a flood does not starve another project", async () => {
  const first = gated(DONE);
  const settings = { max_turns: 1, max_queued: 2, max_subscribers: 2 };
  const { server, model } = await serve([first, ...Array(4).fill(DONE)], { settings });
  const key = await server.key(["runner"], "other");
  const start = (prompt, options) => server.request("POST", "/api/turns", { body: { prompt }, ...options });
  const flood = [];
  for (const prompt of ["a1", "a2", "a3", "a4"]) flood.push(await start(prompt));
  expect(flood.map(({ body }) => body.status ?? body.error.code)).toEqual([
    "running",
    "queued",
    "queued",
    "queue_full",
  ]);
  expect([flood[3].status, flood[3].headers.get("retry-after")]).toEqual([429, "2"]);
  expect((await server.ok("GET", "/api/sessions")).data).toHaveLength(3);
  expect((await start("b1", { key })).body.status).toBe("queued");

  const follow = () => server.fetch("GET", `/api/turns/${flood[2].body.id}/stream`);
  const [kept, dropped, refused] = [await follow(), await follow(), await follow()];
  expect([kept.status, dropped.status, refused.status]).toEqual([200, 200, 429]);
  await dropped.body.cancel();
  await eventually(async () => (await follow()).status, 200);

  first.open();
  await kept.text();
  expect(model.requests.map(({ body }) => body.messages.at(-1).content)).toEqual(["a1", "b1", "a2", "a3"]);
});

test("subscribers that read nothing cost bounded memory, hold up nobody, and lose nothing", async () => {
  // Each is owed the text in pieces, as the reply and as the result: a gigabyte in all, which the heap cannot hold.
  const [turns, pieces, size, stalledCount] = [10, 15, 40_000, 60];
  const floods = (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (choice) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
    for (let piece = 0; piece < pieces; piece++) send({ delta: { content: "x".repeat(size) } });
    send({ delta: {}, finish_reason: "stop" });
    response.write('data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":9}}\n\n');
    response.end("data: [DONE]\n\n");
  };
  const { server } = await serve(Array(turns).fill(floods), {
    env: { NODE_OPTIONS: "--max-old-space-size=256" },
  });
  const { id } = await server.ok("POST", "/api/sessions", {});
  const stalled = await Promise.all(
    Array.from({ length: stalledCount }, () => stall(server, `/api/sessions/${id}/stream`)),
  );

  let turn = { session_id: id };
  for (let done = 0; done < turns; done++) turn = await server.next(turn);
  expect(turn.text).toHaveLength(pieces * size);
  let heard = "";
  for await (const chunk of stalled[0]) {
    heard += chunk;
    if (heard.slice(-chunk.length - 20).includes(`id: ${turn.last_seq}\n`)) break;
  }
  const ids = [...heard.matchAll(/^id: (\d+)$/gm)].map(([, seq]) => Number(seq));
  expect(ids).toEqual(Array.from({ length: turn.last_seq }, (_, index) => index + 1));
});

/** A subscriber whose stream has begun, and that then takes no more. */
async function stall(server, path) {
  const socket = connect(new URL(server.url).port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(`GET ${path} HTTP/1.0\r\nAuthorization: Bearer ${TOKEN}\r\n\r\n`);
  await once(socket, "readable");
  return socket;
}

test("with transcripts off every protocol streams its text, and none of it is stored", async () => {
  const world = new World();
  world.configure({ transcripts: false });
  await world.useModel(Array(4).fill(says("Kiwi 7!")));
  const server = await Served.start(world);
  for (const { open } of Object.values(STREAMS))
    expect(await (await open(server)).text()).toContain("Kiwi 7!");
  await server.stop("SIGKILL");
  const stored = storedBytes(world);
  expect(["Kiwi 7!", "Go.", "turn_accepted"].filter((text) => stored.includes(text))).toEqual([
    "turn_accepted",
  ]);
});

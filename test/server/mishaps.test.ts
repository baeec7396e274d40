import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { expect, test } from "vitest";
import { onHostWith } from "../support/hosts.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { collect, eventually, framesOf, gated, Served, serve, TOKEN } from "../support/server.ts";
import { World } from "../support/world.ts";

const ASKS = { tools: { ask: ["shell(touch*)"] } };

async function framesAfter(server, turn, seq) {
  const headers = { "last-event-id": String(seq) };
  return collect(framesOf(await server.fetch("GET", `/api/turns/${turn.id}/stream`, { headers })));
}

test("a session that met a full disk goes on once there is room", async () => {
  const world = new World();
  const step = gated(says("The answer."));
  await world.useModel([step, DONE]);
  const [disk, flag] = [join(world.base, "disk"), (name) => join(world.base, name)];
  mkdirSync(disk);
  // The small disk exists only in the server's own mount namespace, so a neighbour there fills it.
  const until = (name) => `until [ -e ${flag(name)} ]; do [ -d ${world.project} ] || exit; sleep .05; done`;
  const neighbour = `${until("fill")}; cat /dev/zero > ${disk}/filler; touch ${flag("full")}; ${until("free")}; rm ${disk}/filler`;
  const script = `cp -a ~/.paddock ${disk}/home; (${neighbour}) > /dev/null 2>&1 & PADDOCK_HOME=${disk}/home exec "$@"`;
  world.command = ["sh", "-c", script, "sh", ...world.command];
  const asRoot = ["--die-with-parent", "--uid", "0", "--gid", "0", "--cap-add", "ALL"];
  onHostWith(world, ...asRoot, "--size", String(32 * 2 ** 20), "--tmpfs", disk);
  const server = await Served.start(world);
  const turn = await server.ok("POST", "/api/turns", { prompt: "Go." });
  const streamed = framesAfter(server, turn, 0);
  await step.reached;
  writeFileSync(flag("fill"), "");
  await eventually(() => existsSync(flag("full")), true);
  step.open();
  const { data: shown } = (await streamed).at(-1);
  expect(shown).toMatchObject({ type: "result", status: "failed" });
  expect((await server.request("POST", "/api/turns", { body: { prompt: "More." } })).status).toBe(503);

  writeFileSync(flag("free"), "");
  // A last write may just have found room.
  await eventually(
    async () => (await server.ok("GET", `/api/turns/${turn.id}`)).status,
    expect.stringMatching(/^(interrupted|failed)$/),
  );
  expect((await framesAfter(server, turn, shown.seq - 1)).at(-1).data.type).toBe("result");
  expect((await server.next(turn)).status).toBe("completed");
});

test("a call that was approved and never made is not made at the next message", async () => {
  const { server, world, model } = await serve([runs("touch armed"), DONE], { policy: ASKS });
  const { approvals, session_id } = await server.run();
  world.setPolicy("toolz: {}");
  const { turn } = await server.ok("POST", `/api/approvals/${approvals[0].id}/answer`, { approved: true });
  expect(turn.status).toBe("failed");
  world.setPolicy(ASKS);
  expect((await server.next(turn, { prompt: "Never mind." })).status).toBe("completed");
  expect([await world.staged(session_id), model.toolOutputs()]).toEqual([
    [],
    [expect.stringContaining("Not run")],
  ]);
});

test("an answer that a stopped turn did not get to is taken back at the next message", async () => {
  const both = calls(call("shell", { command: "touch a; sleep 600" }), call("shell", { command: "touch b" }));
  const { server, world } = await serve([both, DONE], { policy: ASKS });
  const { approvals, session_id } = await server.run();
  world.setPolicy({ ...ASKS, limits: { max_seconds: 0.5 } });
  const answer = ({ id }) => server.ok("POST", `/api/approvals/${id}/answer`, { approved: true });
  await answer(approvals[0]);
  expect((await server.ended((await answer(approvals[1])).turn)).status).toBe("limit");
  world.setPolicy(ASKS);
  const events = await framesAfter(server, await server.next({ session_id }), 0);
  expect(events[1].data).toMatchObject({ type: "approval_withdrawn", id: approvals[1].id });
  expect(await world.staged(session_id)).not.toContain("added b");
});

test("the command line stops a queued turn, and takes a key's work only when it is named", async () => {
  const first = gated(runs("touch theirs"));
  const { server, world, model } = await serve([first, DONE], { settings: { max_turns: 1 } });
  const running = await server.ok("POST", "/api/turns", { prompt: "Go.", workspace: "app" });
  const queued = await server.ok("POST", "/api/turns", { prompt: "Later." });
  expect(await world.json(["sessions", "kill", queued.session_id])).toMatchObject({ status: "cancelled" });
  const stray = await server.request("POST", `/api/sessions/${running.session_id}/cancel`, {
    body: { turn_id: queued.id },
  });
  expect(stray.status).toBe(404);
  first.open();
  expect([(await server.ended(running)).status, model.requests.length]).toEqual(["completed", 2]);

  expect((await world.paddock(["apply"])).stderr).toContain(running.session_id);
  expect(world.has("theirs")).toBe(false);
  await world.paddock(["apply", running.session_id]);
  expect(world.has("theirs")).toBe(true);
});

test("two servers on one home run a repeated request once, end a wait once, and see a removal", async () => {
  const { server, world, model } = await serve(Array(4).fill(runs("touch a")), { policy: ASKS });
  const both = [server, await Served.start(world)];
  const fromBoth = (path, options) => Promise.all(both.map((each) => each.request("POST", path, options)));
  for (const round of ["a", "b", "c", "d"]) {
    const [one, other] = await fromBoth("/api/turns", {
      body: { prompt: "Go." },
      headers: { "idempotency-key": round },
    });
    expect([one.status, other.status, other.body.id]).toEqual([202, 202, one.body.id]);
    await Promise.all(both.map((each) => each.ended(one.body)));
    await fromBoth(`/api/sessions/${one.body.session_id}/cancel`);
    const { data } = await server.ok("GET", `/api/sessions/${one.body.session_id}/turns`);
    expect(data.map(({ status }) => status)).toEqual(["cancelled", "waiting"]);
  }
  expect(model.requests).toHaveLength(4);

  const [{ id }] = (await server.ok("GET", "/api/sessions")).data;
  const stream = await both[1].fetch("GET", `/api/sessions/${id}/stream`);
  await server.ok("DELETE", `/api/sessions/${id}`);
  expect((await collect(framesOf(stream))).at(-1).data.error.code).toBe("not_found");
});

test("with transcripts off, a stream that is resumed after a crash still gets its result", async () => {
  const world = new World();
  world.configure({ transcripts: false });
  const trickles = (_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write('data: {"choices":[{"index":0,"delta":{"content":"word. "}}]}\n\n'.repeat(20));
  };
  await world.useModel([trickles]);
  const server = await Served.start(world);
  const turn = await server.ok("POST", "/api/turns", { prompt: "Go." });
  for await (const { data } of framesOf(await server.fetch("GET", `/api/turns/${turn.id}/stream`))) {
    if (data.seq === 15) break;
  }
  await server.stop("SIGKILL");
  expect(await framesAfter(await Served.start(world), turn, 15)).toMatchObject([
    { data: { type: "result" } },
  ]);
});

test("odd HTTP gets an answer, and leaves no subscriber behind", async () => {
  const { server } = await serve([DONE], { settings: { max_subscribers: 2 } });
  const turn = await server.run();
  const stream = `/api/sessions/${turn.session_id}/stream`;
  const open = () => connect(new URL(server.url).port, "127.0.0.1");
  const ask = (lines) => {
    const socket = open();
    socket.write(`${lines}\r\nConnection: close\r\n\r\n`);
    return readText(socket);
  };
  for (const header of ["Host: [0:0:0:0:0:0:0:1]:7420", "Accept: */*", "Host: x\r\nExpect: much"]) {
    expect(await ask(`GET /health HTTP/1.1\r\n${header}`)).toContain('{"status":"ok"}');
  }
  expect(await ask("OPTIONS * HTTP/1.1\r\nHost: x")).toMatch(/^HTTP.1.1 400.*invalid_request/s);
  expect((await server.fetch("HEAD", stream)).status).toBe(405);

  const pipelined = open();
  pipelined.write(`GET ${stream} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer ${TOKEN}\r\n\r\n`.repeat(3));
  await once(pipelined, "data");
  pipelined.destroy();
  await eventually(() => server.subscribers(), 0);
  expect(await framesAfter(server, turn, turn.last_seq + 5)).toEqual([]);
});

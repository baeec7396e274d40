import { expect, test } from "vitest";
import { loopbackServer } from "../support/loopback.ts";
import { DONE, runs, says } from "../support/scripted-model.ts";
import { connectTo, failureOf, Paddock, relayTo } from "../support/sdk.ts";
import { collect, gated, Served, serve } from "../support/server.ts";

const keyOf = (request) => /^idempotency-key: (\S+)/im.exec(request)?.[1];

test("a stream that is cut inside its frames loses and repeats nothing", async () => {
  const text = "né 🐎 ".repeat(40);
  const { server } = await serve([says(text)]);
  const relay = await relayTo(server.url, (chunk, link) => {
    link.left ??= 2000;
    if (!link.request.includes("/stream")) return link.pass(chunk);
    link.pass(chunk.subarray(0, link.left));
    link.left -= chunk.length;
    if (link.left <= 0) link.cut();
  });
  const turn = await connectTo(relay.url, { maxRetries: 2 }).run("Go.");
  expect((await collect(turn.text())).join("")).toBe(text);
  expect(await collect(turn.events())).toEqual(
    await connectTo(server.url).sessions.events(turn.sessionId).toArray(),
  );
  expect(relay.streams().length).toBeGreaterThan(3);
  expect(relay.streams().at(-1)).toMatch(/^last-event-id: \d+/im);
});

test.each(["SIGKILL", "SIGTERM"])(
  "a turn and a session are followed across a restart by %s",
  async (signal) => {
    const stuck = gated(DONE);
    const { server, world } = await serve([runs("touch a"), stuck, DONE], {
      settings: { drain_seconds: 0.1 },
    });
    const relay = await relayTo(server.url);
    const paddock = connectTo(relay.url);
    const turn = await paddock.run("Go.");
    const following = (async () => {
      const seen = [];
      for await (const event of paddock.sessions.follow(turn.sessionId)) {
        if (seen.push(event) && event.status === "completed") break;
      }
      return seen;
    })();
    await stuck.reached;
    await server.stop(signal);
    relay.target = (await Served.start(world)).url;

    expect((await turn.result()).status).toBe("interrupted");
    const next = await turn.send("Go on.");
    const both = [...(await collect(turn.events())), ...(await collect(next.events()))];
    expect(await following).toEqual(await paddock.sessions.events(turn.sessionId).toArray());
    expect((await following).filter(({ seq }) => both.some((event) => event.seq === seq))).toEqual(both);
    expect(both.filter(({ type }) => type === "tool_result")).toHaveLength(1);
    expect((await next.diff()).files).toMatchObject([{ path: "a" }]);
  },
);

test("a write whose reply is lost is done once", async () => {
  const { server, world, model } = await serve([runs("touch a b"), DONE]);
  const lose = new Set(["POST /api/turns ", "/apply "]);
  const relay = await relayTo(server.url, (chunk, link) => {
    const lost = [...lose].find((part) => link.request.includes(part));
    return lose.delete(lost) ? link.cut() : link.pass(chunk);
  });
  const paddock = connectTo(relay.url);
  const turn = await paddock.run("Go.", { workspace: "app" });
  await turn.result();
  const keys = relay.requests.filter((request) => request.startsWith("POST /api/turns ")).map(keyOf);
  expect(keys).toEqual([expect.any(String), keys[0]]);
  expect([(await paddock.sessions.list().toArray()).length, model.requests.length]).toEqual([1, 2]);

  // Sent again, hunk 1 would be the other file.
  expect(await failureOf(turn.apply({ hunks: [1] }))).toMatchObject({ code: "connection_failed" });
  expect([world.has("a"), world.has("b")]).toEqual([true, false]);
});

test("a signal that fires while a lost reply is asked for again still cancels the turn", async () => {
  const { server } = await serve([gated(DONE)]);
  const stop = new AbortController();
  const relay = await relayTo(server.url, (chunk, link) => {
    if (stop.signal.aborted) return link.pass(chunk);
    stop.abort();
    link.cut();
  });
  const turn = await connectTo(relay.url).run("Go.", { signal: stop.signal });
  expect((await turn.result()).status).toBe("cancelled");
});

test("a full queue is waited out", async () => {
  const stuck = gated(DONE);
  const { server } = await serve([stuck, DONE], { settings: { max_turns: 1, max_queued: 0 } });
  const relay = await relayTo(server.url, (chunk, link) => {
    if (String(chunk).startsWith("HTTP/1.1 429")) stuck.open();
    link.pass(chunk);
  });
  const impatient = connectTo(server.url, { maxRetries: 0 });
  await impatient.run("One.");
  expect(await failureOf(impatient.run("Two."))).toMatchObject({
    code: "queue_full",
    status: 429,
    retryAfterSeconds: expect.any(Number),
    requestId: expect.stringMatching(/^req_/),
  });
  expect((await (await connectTo(relay.url).run("Two.")).result()).status).toBe("completed");
});

test("retries are bounded, honour Retry-After, and are not spent on what cannot pass", async () => {
  let answer = {};
  const times = [];
  const proxy = await loopbackServer((_, response) => {
    times.push(performance.now());
    response.writeHead(answer.status, { "x-request-id": "req_1", ...answer.headers }).end(answer.body);
  });
  const paddock = connectTo(`${proxy.origin}/prefix/`, { maxRetries: 1 });
  const said = (code) => JSON.stringify({ error: { code, message: "No.", remedy: "Wait." } });
  const cases = [
    [{ status: 503, headers: { "retry-after": "1" }, body: said("draining") }, "draining", 2],
    [{ status: 429, headers: { "retry-after": "3600" }, body: said("rate_limited") }, "rate_limited", 1],
    [{ status: 503, body: said("unavailable") }, "unavailable", 1],
    [{ status: 502, body: "<h1>Bad Gateway</h1>" }, "connection_failed", 2],
    [{ status: 200, body: "<h1>Welcome</h1>" }, "connection_failed", 1],
  ];
  for (const [given, code, tries] of cases) {
    answer = given;
    const before = proxy.requests.length;
    expect(await failureOf(paddock.sessions.get("s"))).toMatchObject({ code, status: given.status });
    expect(proxy.requests.length - before).toBe(tries);
  }
  // No machine is too slow for a lower bound.
  expect(times[1] - times[0]).toBeGreaterThan(900);
  expect(proxy.requests[0].url).toBe("/prefix/api/sessions/s");

  proxy.close();
  const refused = await failureOf(connectTo(proxy.origin).run("Go."));
  expect(refused).toMatchObject({
    code: "connection_failed",
    message: expect.stringContaining("ECONNREFUSED"),
  });
});

test("a write that is under way fails as closed when the client closes without waiting", async () => {
  const silent = await loopbackServer(() => paddock.close({ wait: false }));
  const paddock = connectTo(silent.origin);
  expect(await failureOf(paddock.run("Go."))).toMatchObject({ name: "PaddockError", code: "closed" });
});

test("connect says at once what is wrong with its arguments", () => {
  const url = "http://127.0.0.1:7420";
  expect(() => Paddock.connect("localhost:7420", { apiKey: "k" })).toThrow("must be http");
  expect(() => Paddock.connect(url)).toThrow("apiKey is missing");
  expect(() => Paddock.connect(url, { apikey: "k" })).toThrow("no option apikey");
  expect(() => Paddock.connect(url, { apiKey: "k", maxRetries: Number.POSITIVE_INFINITY })).toThrow(
    "maxRetries",
  );
});

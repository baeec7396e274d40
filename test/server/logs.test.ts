import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { Log } from "../../src/telemetry/log.ts";
import { DONE } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { parseLines } from "../support/world.ts";

test("stderr has a JSON line for the start, each request and turn, the drain and the stop", async () => {
  const { server } = await serve([DONE]);
  await server.request("GET", "/health");
  const headers = { "x-request-id": "web-42" };
  const started = await server.request("POST", "/api/turns", { body: { prompt: "Go." }, headers });
  await server.ended(started.body);
  await server.request("GET", "/api/sessions", { key: null, headers: { "x-request-id": 'not "an" id' } });
  const { stdout, stderr } = await server.stop();

  expect(parseLines(stdout)).toEqual([{ url: server.url }]);
  const lines = parseLines(stderr);
  const [requests, others] = [true, false].map((is) => lines.filter(({ msg }) => (msg === "request") === is));
  const by = {
    request_id: started.headers.get("x-request-id"),
    project: "default",
    key_id: expect.stringMatching(/^key_/),
  };
  const turn = { ...by, turn_id: started.body.id, session_id: started.body.session_id };
  expect(others).toMatchObject([
    { level: "info", msg: "started", url: server.url, time: expect.stringMatching(/^\d{4}-.*Z$/) },
    { msg: "turn started", ...turn, model: "fake/coder" },
    { msg: "turn ended", ...turn, status: "completed", input_tokens: 100, cost_usd: 0.0002 },
    { msg: "draining" },
    { msg: "stopped" },
  ]);
  expect(requests).toMatchObject([
    { ...by, client_request_id: "web-42", method: "POST", route: "/api/turns", status: 202 },
    { route: "/api/turns/{id}/stream", status: 200, duration_ms: expect.any(Number) },
    { route: "/api/turns/{id}", status: 200 },
    { route: "/api/sessions", status: 401, code: "unauthenticated" },
  ]);
  expect(requests.at(-1)).not.toHaveProperty("client_request_id");
});

test("log_level leaves out what is below it", async () => {
  const { server } = await serve([], { env: { PADDOCK_LOG_LEVEL: "warn" } });
  await server.run();
  expect(parseLines((await server.stop()).stderr)).toMatchObject([{ level: "warn", status: "failed" }]);
});

test("a request past the rate limit is logged as its project's", async () => {
  const { server } = await serve([], { settings: { requests_per_minute: 1 } });
  for (const _ of [1, 2]) await server.request("GET", "/api/sessions");
  const requests = parseLines((await server.stop()).stderr).filter(({ msg }) => msg === "request");
  expect(requests).toMatchObject([
    { status: 200 },
    { status: 429, code: "rate_limited", project: "default" },
  ]);
});

test.each(["pause", "destroy"])("the server works and stops, though stderr's reader does %s", async (how) => {
  const { server } = await serve([DONE]);
  const { child } = server.process;
  child.stderr[how]();
  const headers = { "x-request-id": "x".repeat(128) };
  const ask = () => server.request("GET", "/api/sessions", { key: null, headers });
  // More lines than the pipe holds.
  for (let round = 0; round < (how === "pause" ? 24 : 1); round++) {
    await Promise.all(Array.from({ length: 50 }, ask));
  }
  expect((await server.run()).status).toBe("completed");
  const exited = new Promise((resolve) => child.once("exit", resolve));
  child.kill("SIGTERM");
  expect(await exited).toBe(0);
});

test("lines that would pile up are dropped, and counted once the reader is back", async () => {
  const taken = [];
  const stream = new Writable({
    write(line, _encoding, done) {
      taken.push(JSON.parse(line));
      done();
    },
  });
  const log = new Log(new Redactor(), "info", stream);
  stream.cork();
  for (let line = 0; line < 2000; line++) log.write("info", "\x9b".padEnd(1000, "x"));
  expect(stream.writableLength).toBeLessThan(LIMITS.logBacklogBytes + 2000);
  stream.uncork();
  await expect.poll(() => taken.at(-1).msg).toBe("log lines dropped");
  expect(taken.length - 1 + taken.at(-1).lines).toBe(2000);
  expect(taken[0].msg).toMatch(/^\\x9bxxx/);
});

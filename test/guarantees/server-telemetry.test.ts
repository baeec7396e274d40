import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { turnSpans } from "../../src/app/service/turn-spans.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { Secret } from "../../src/base/secret.ts";
import { turnCounts } from "../../src/server/telemetry/turn-counts.ts";
import { turnLines } from "../../src/server/telemetry/turn-lines.ts";
import { Log } from "../../src/telemetry/log.ts";
import { Metrics } from "../../src/telemetry/metrics.ts";
import { Tracer } from "../../src/telemetry/tracer.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { serve, TOKEN } from "../support/server.ts";
import { breakSessions, collector, scrape } from "../support/telemetry.ts";
import { FAKE_KEY, parseLines } from "../support/world.ts";

const HEADER_KEY = "collector-key-0123456789";
/** It enters the vault while the server runs. */
const LATE_KEY = "late-key-0123456789";
const PRIVATE = "confidential-words";

test("no secret reaches logs, spans or metrics, and neither does the conversation", async () => {
  const traces = await collector((_request, response) => response.writeHead(400, `Bad ${HEADER_KEY}`).end());
  const known = `${FAKE_KEY} ${HEADER_KEY} ${LATE_KEY}`;
  const fails = (_request, response) => {
    response.writeHead(400, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: { message: `Not served: ${known}` } }));
  };
  const { server, world, model } = await serve(
    [runs(`echo ${PRIVATE} ${LATE_KEY}`), calls(call(`tool ${known}`, { note: PRIVATE })), fails],
    {
      settings: { log_level: "debug", metrics_project: "default" },
      env: { ...traces.env, OTEL_EXPORTER_OTLP_HEADERS: `authorization=Bearer%20${HEADER_KEY}` },
    },
  );
  const otherKey = await server.key("viewer", "shop");
  // The name is no event's text, so only the sinks can redact it.
  await server.ok("PUT", `/api/definitions/${LATE_KEY}`, { definition: {} });
  await world.paddock(["secrets", "set", "DEPLOY_TOKEN"], { stdin: LATE_KEY });
  const turn = await server.run({
    agent: LATE_KEY,
    prompt: `${PRIVATE} ${known}`,
    model: `fake/${HEADER_KEY}`,
  });
  expect(turn.status).toBe("failed");
  expect(model.toolOutputs()[0]).toContain(PRIVATE);
  for (const id of [FAKE_KEY, TOKEN, otherKey]) {
    const headers = { "x-request-id": id, "user-agent": id, traceparent: id };
    await server.request("GET", `/${id}/${PRIVATE}?q=${PRIVATE}`, { headers });
    await server.request("GET", `/api/turns/${id}`, { headers });
  }
  await server.request("POST", "/api/turns", { body: { [PRIVATE]: FAKE_KEY } });
  await breakSessions(world, `Broken by ${FAKE_KEY}`);
  expect((await server.request("POST", "/api/sessions", { body: {} })).status).toBe(500);
  const metrics = await scrape(server);
  const { stderr } = await server.stop();

  const spans = traces.requests.map(({ raw }) => raw).join("\n");
  for (const [sink, text] of Object.entries({ stderr, spans, metrics: metrics.text })) {
    const planted = [FAKE_KEY, HEADER_KEY, LATE_KEY, TOKEN, otherKey, PRIVATE];
    expect(
      planted.filter((secret) => text.includes(secret)),
      sink,
    ).toEqual([]);
  }
  expect(traces.requests[0].headers.authorization).toBe(`Bearer ${HEADER_KEY}`);
  expect(traces.spans().map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      "invoke_agent [redacted]",
      "chat [redacted]",
      "execute_tool shell",
      "execute_tool tool [redacted] [redacted] [redacted]",
    ]),
  );
  expect(metrics.sum("paddock_model_calls_total", { model: "fake/[redacted]" })).toBe(3);
  expect(parseLines(stderr)).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        agent: "[redacted]",
        error: expect.stringContaining("Not served: [redacted]"),
      }),
      expect.objectContaining({
        level: "error",
        stack: expect.stringMatching(/Broken by \[redacted\]\n +at /),
      }),
      expect.objectContaining({ level: "warn", msg: expect.stringContaining("Bad [redacted]") }),
    ]),
  );
});

test("a secret that only one turn knows reaches no sink", async () => {
  const traces = await collector();
  const secret = "one-turn-key-0123456789";
  const [shared, stream] = [new Redactor(), new PassThrough()];
  const redactor = shared.fork();
  redactor.add(new Secret(secret));
  const metrics = new Metrics(shared);
  const tracer = new Tracer(shared, { url: traces.origin, protocol: "http/json" }, {}, () => {});
  const turn = { tenant: "shop", terms: { agent: secret }, created_at: new Date().toISOString() };
  for (const observe of [
    turnSpans(tracer),
    turnCounts(metrics),
    turnLines(new Log(shared, "info", stream)),
  ]) {
    const watch = observe({ turn, caller: {}, redactor });
    watch.see({ type: "turn_started", model: secret });
    watch.see({ type: "model_call", call_id: "1", model: secret, decision: { verdict: "allow" } });
    watch.see({ type: "model_result", call_id: "1", outcome: "done" });
    watch.end("completed");
  }
  await tracer.close();
  for (const text of [traces.requests[0].raw, await metrics.projectText("shop"), String(stream.read())]) {
    expect(text).toContain("[redacted]");
    expect(text).not.toContain(secret);
  }
});

test("a key reads only its own project's series, unless the operator names its project", async () => {
  const { server } = await serve([DONE], { settings: { metrics_project: "ops" } });
  const [shop, ops] = [await server.key("admin", "shop"), await server.key("viewer", "ops")];
  await server.run({}, { key: shop });
  expect((await server.request("GET", "/metrics", { key: null })).status).toBe(401);

  const own = await scrape(server, shop);
  expect(own.sum("paddock_tokens_total", { project: "shop", type: "input" })).toBe(100);
  const stranger = await scrape(server);
  expect(new Set(stranger.text.match(/project="[^"]*"/g))).toEqual(new Set(['project="default"']));
  for (const { text } of [own, stranger]) expect(text).not.toMatch(/process_|nodejs_|warm_sandboxes/);

  const all = await scrape(server, ops);
  expect(all.sum("paddock_tokens_total", { project: "shop", type: "input" })).toBe(100);
  expect(all.sum("paddock_http_requests_total", { project: "", route: "/metrics", status: 401 })).toBe(1);
  expect(all.sum("process_resident_memory_bytes")).toBeGreaterThan(0);
  expect(all.sum("paddock_warm_sandboxes")).toBe(1);
  // Prometheus refuses a page that declares a name twice.
  const declared = all.text.match(/^# TYPE \w+/gm);
  expect(declared).toEqual([...new Set(declared)]);
});

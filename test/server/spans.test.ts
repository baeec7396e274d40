import { expect, test } from "vitest";
import { findCollector } from "../../src/telemetry/collector.ts";
import { call, calls, DONE, hangs, runs } from "../support/scripted-model.ts";
import { eventually, gated, Served, serve } from "../support/server.ts";
import { collector } from "../support/telemetry.ts";
import { parseLines } from "../support/world.ts";

const [TRACE, PARENT] = ["0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"];
const [INTERNAL, CLIENT, ERROR] = [1, 3, 2];
const warnings = (stderr) => parseLines(stderr).filter(({ level }) => level === "warn");

test("a turn is a tree of spans under the request's traceparent, sent by shutdown at the latest", async () => {
  const traces = await collector();
  const both = calls(call("shell", { command: "true" }), call("shell", { command: "rm a" }));
  const { server } = await serve([both, DONE, DONE], {
    policy: { tools: { deny: ["shell(rm*)"] } },
    env: { ...traces.env, OTEL_SERVICE_NAME: "agents", OTEL_BSP_SCHEDULE_DELAY: "600000" },
  });
  const turn = await server.run({}, { headers: { traceparent: `00-${TRACE}-${PARENT}-01` } });
  await server.next(turn, {}, { headers: { traceparent: `00-${"0".repeat(32)}-${PARENT}-01` } });
  expect(traces.requests).toEqual([]);
  expect((await server.stop()).code).toBe(0);

  expect(traces.requests[0].url).toBe("/v1/traces");
  expect(traces.resource()).toMatchObject({ "service.name": "agents" });
  const [chat, allowed, denied, , root, , second] = traces.spans();
  expect(traces.spans()).toHaveLength(7);
  const common = { "gen_ai.conversation.id": turn.session_id, "paddock.project": "default" };
  const model = { "gen_ai.provider.name": "fake", "gen_ai.request.model": "coder" };
  expect(root).toMatchObject({
    name: "invoke_agent default",
    kind: INTERNAL,
    traceId: TRACE,
    parentSpanId: PARENT,
  });
  expect(root.attributes).toMatchObject({
    ...common,
    ...model,
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "default",
    "gen_ai.usage.input_tokens": 200,
    "paddock.cost_usd": 0.0004,
    "paddock.turn.id": turn.id,
    "paddock.turn.status": "completed",
  });
  const child = { traceId: TRACE, parentSpanId: root.spanId };
  expect(chat).toMatchObject({ ...child, name: "chat coder", kind: CLIENT });
  expect(chat.attributes).toMatchObject({ ...common, ...model, "gen_ai.usage.output_tokens": 10 });
  expect(allowed).toMatchObject({ ...child, name: "execute_tool shell", kind: INTERNAL });
  expect(allowed.attributes).toMatchObject({ "gen_ai.tool.call.id": "call_0_0", "paddock.verdict": "allow" });
  expect(denied.attributes).toMatchObject({ "paddock.verdict": "deny", "error.type": "denied" });
  expect(traces.spans().filter(({ status }) => status.code === ERROR)).toEqual([denied]);
  expect(second.name).toBe("invoke_agent default");
  expect(second.parentSpanId).toBeUndefined();
});

test("every span ends: on cancellation, at the end of a wait, at shutdown and after a crash", async () => {
  const traces = await collector();
  const [first, second, third] = [gated(DONE), gated(DONE), gated(DONE)];
  const options = {
    policy: { tools: { ask: ["shell"] } },
    settings: { drain_seconds: 0.1 },
    env: traces.env,
  };
  const { server: crashing, world } = await serve([first, second, runs("true"), third], options);
  const start = (server) => server.ok("POST", "/api/turns", { prompt: "Go." });
  await start(crashing);
  await first.reached;
  await crashing.stop("SIGKILL");

  const server = await Served.start(world, options.settings, options);
  const cancel = ({ session_id }) => server.ok("POST", `/api/sessions/${session_id}/cancel`);
  const running = await start(server);
  await second.reached;
  await cancel(running);
  await cancel(await server.run());
  await start(server);
  await third.reached;
  await server.stop();
  expect(
    traces.spans().map(({ name, attributes }) => `${name}: ${attributes["error.type"] ?? "ok"}`),
  ).toEqual([
    "invoke_agent default: interrupted",
    "chat coder: cancelled",
    "invoke_agent default: cancelled",
    "chat coder: ok",
    "invoke_agent default: ok",
    "invoke_agent default: cancelled",
    "chat coder: cancelled",
    "invoke_agent default: interrupted",
  ]);
});

test("the setting names a collector, which gets protobuf, and its outage is told once", async () => {
  const traces = await collector((_request, response) => response.writeHead(500).end());
  const { server } = await serve([DONE, DONE], {
    settings: { otlp_endpoint: `${traces.origin}/otlp/` },
    env: { OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "1" },
  });
  await server.next(await server.run());
  await eventually(() => traces.requests.length, 4);
  expect(traces.requests[0]).toMatchObject({
    url: "/otlp/v1/traces",
    headers: { "content-type": "application/x-protobuf" },
    raw: expect.stringContaining("chat coder"),
  });
  expect(warnings((await server.stop()).stderr)).toMatchObject([
    { msg: expect.stringContaining(traces.origin) },
  ]);
});

test("a collector that hangs holds up neither turns nor shutdown", async () => {
  const traces = await collector(hangs);
  // Longer than the test may take.
  const patience = { OTEL_EXPORTER_OTLP_TIMEOUT: "600000", OTEL_BSP_EXPORT_TIMEOUT: "600000" };
  const { server } = await serve([DONE, DONE], {
    env: { ...traces.env, ...patience, OTEL_BSP_SCHEDULE_DELAY: "1" },
  });
  const first = await server.run();
  await eventually(() => traces.requests.length, 1);
  expect((await server.next(first)).status).toBe("completed");
  const { code, stderr } = await server.stop();
  expect(code).toBe(0);
  expect(warnings(stderr)).toMatchObject([{ msg: expect.stringContaining("Spans are being lost") }]);
});

test("there is a collector only where one is named, and can be spoken to", () => {
  const warned = [];
  const urlOf = (env, setting = undefined) => findCollector(setting, env, (text) => warned.push(text))?.url;
  const shared = { OTEL_EXPORTER_OTLP_ENDPOINT: "https://a.example.com" };
  const own = { ...shared, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "https://b.example.com/in" };
  expect(urlOf(shared)).toBe("https://a.example.com/v1/traces");
  expect(urlOf(own)).toBe("https://b.example.com/in");
  expect(urlOf(own, "https://c.example.com")).toBe("https://c.example.com/v1/traces");
  expect(urlOf({ OTEL_SERVICE_NAME: "agents", OTEL_EXPORTER_OTLP_ENDPOINT: "" })).toBeUndefined();
  expect(urlOf({ ...shared, OTEL_SDK_DISABLED: "TRUE" })).toBeUndefined();
  expect(urlOf({ ...shared, OTEL_TRACES_EXPORTER: "none" })).toBeUndefined();
  expect(warned).toEqual([]);
  expect(urlOf({ ...shared, OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).toBeUndefined();
  expect(urlOf({ OTEL_EXPORTER_OTLP_ENDPOINT: "a.example.com:4318" })).toBeUndefined();
  expect(warned).toEqual([expect.stringContaining("grpc"), expect.stringContaining("no http or https URL")]);
});

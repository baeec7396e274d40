import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Redactor } from "../../src/base/redactor.ts";
import { Metrics } from "../../src/telemetry/metrics.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { eventually, gated, serve } from "../support/server.ts";
import { scrape } from "../support/telemetry.ts";

test("the series follow turns through the queue, their calls and their approvals", async () => {
  const held = gated(calls(call("made_up", {}), call("shell", { command: "rm a" })));
  const { server } = await serve([held, runs("touch a"), DONE], {
    policy: { tools: { ask: ["shell(touch*)"], deny: ["shell(rm*)"] } },
    settings: { max_turns: 1 },
  });
  const gauges = async () => {
    const { sum } = await scrape(server);
    return ["turns_running", "turns_queued", "subscribers"].map((name) => sum(`paddock_${name}`));
  };
  const first = await server.ok("POST", "/api/turns", { prompt: "Go." });
  const queued = await server.ok("POST", "/api/turns", { prompt: "Go." });
  const ending = server.ended(first);
  await eventually(gauges, [1, 1, 1]);
  await server.ok("POST", `/api/sessions/${queued.session_id}/cancel`);
  held.open();
  const [{ id }] = (await ending).approvals;
  await server.ended((await server.ok("POST", `/api/approvals/${id}/answer`, { approved: true })).turn);
  for (const path of ["/made_up", "/api/turns/made_up"]) await server.request("GET", path);
  await eventually(gauges, [0, 0, 0]);

  const { sum, text } = await scrape(server);
  for (const [name, labels, value] of [
    ["turns_total", { status: "completed" }, 1],
    ["turns_total", { status: "waiting" }, 1],
    ["turns_total", { status: "cancelled" }, 1],
    ["turn_duration_seconds_count", {}, 2],
    ["turn_queue_wait_seconds_count", {}, 2],
    ["model_calls_total", { model: "fake/coder", outcome: "done" }, 3],
    ["model_call_duration_seconds_count", { model: "fake/coder" }, 3],
    ["tokens_total", { type: "input" }, 300],
    ["tokens_total", { type: "output" }, 30],
    ["cost_usd_total", { model: "fake/coder" }, 0.0006],
    ["tool_calls_total", { tool: "shell", verdict: "allow" }, 1],
    ["tool_calls_total", { tool: "shell", verdict: "deny" }, 1],
    ["tool_calls_total", { tool: "other" }, 1],
    ["tool_call_duration_seconds_count", { tool: "shell" }, 1],
    ["approvals_total", { event: "asked" }, 1],
    ["approvals_total", { event: "approved" }, 1],
    ["http_requests_total", { method: "POST", route: "/api/turns", status: 202 }, 2],
    ["http_requests_total", { route: "/api/turns/{id}", status: 404 }, 1],
    ["http_requests_total", { route: "other", status: 404 }, 1],
    ["http_request_duration_seconds_count", { route: "/api/turns" }, 2],
  ]) {
    expect(sum(`paddock_${name}`, labels), `${name} ${JSON.stringify(labels)}`).toBeCloseTo(value, 9);
  }
  expect(text).not.toMatch(/made_up|process_/);
  expect((await server.ok("GET", "/api/openapi.json")).paths["/metrics"].get["x-roles"]).toContain("viewer");
});

test("a project names only so many models, and uses up no other project's", () => {
  const metrics = new Metrics(new Redactor());
  const labels = Array.from({ length: 500 }, (_, index) => metrics.modelLabel("shop", `fake/${index}`));
  expect(new Set(labels).size).toBe(LIMITS.metricModels + 1);
  expect([labels.at(-1), metrics.modelLabel("shop", "fake/0")]).toEqual(["other", "fake/0"]);
  expect(metrics.modelLabel("blog", "m".repeat(10_000))).toBe("m".repeat(LIMITS.telemetryNameCharacters));
});

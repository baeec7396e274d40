import { expect, test } from "vitest";
import { sql } from "../audit/support.ts";
import { DONE } from "../support/scripted-model.ts";
import { eventually, serve } from "../support/server.ts";
import { cel } from "../support/workflows.ts";

test("what a request does is stored with its Idempotency-Key, or not at all", async () => {
  const { server, world } = await serve(Array(9).fill(DONE));
  const definition = {
    on: { schedule: { cron: "0 0 1 1 *" } },
    steps: [{ id: "a", wait: { signal: "go" } }],
  };
  await server.ok("PUT", "/api/workflows/waits", { definition });
  await server.ok("PUT", "/api/workflows/fails", { definition: { steps: [{ id: "a", set: cel("1 / 0") }] } });
  const waiting = await server.ok("POST", "/api/runs", { workflow: "waits" });
  const failed = await server.ok("POST", "/api/runs", { workflow: "fails" });
  await eventually(async () => (await server.ok("GET", `/api/runs/${failed.id}`)).status, "failed");
  const [one, other] = await Promise.all([1, 2].map(() => server.ok("POST", "/api/sessions", {})));
  const content = [{ type: "input_text", text: "Go." }];
  const events = [{ type: "agent.session.input.message", input: [{ role: "user", content }] }];
  const requests = [
    ["sessions", "/api/sessions", {}],
    ["sessions", "/v1/agents/sessions", {}],
    ["turns", "/api/turns", { prompt: "Go." }],
    ["turns", `/api/sessions/${one.id}/turns`, { prompt: "Go." }],
    ["turns", "/v1/responses", { input: "Go." }],
    ["turns", "/v1/agents/sessions", { input: "Go." }],
    ["turns", `/v1/agents/sessions/${other.id}/events`, { events }],
    ["definitions", "/v1/agents", { model: "default" }],
    ["runs", "/api/runs", { workflow: "waits" }],
    ["runs", "/api/triggers/waits/fire", {}],
    ["signals", `/api/runs/${waiting.id}/signal`, { name: "go" }],
    ["events where type = 'run_retried'", `/api/runs/${failed.id}/resume`, { retry: true }],
  ];
  const counts = `select ${requests.map(([made]) => `(select count(*) from ${made})`)}`;
  const send = async ([, path, body], index) => {
    const headers = { "idempotency-key": `key-${index}` };
    return (await server.request("POST", path, { body, headers })).status;
  };
  const sendAll = () => Promise.all(requests.map(send));

  sql(world, "create trigger refuse before insert on idempotency begin select raise(abort, 'no room'); end");
  const [before] = sql(world, counts);
  expect(await sendAll()).toEqual([...Array(11).fill(500), 409]);
  // A first turn that is not accepted leaves its session, empty.
  const grown = () => sql(world, counts)[0].map((count, index) => count - before[index]);
  expect(grown()).toEqual([3, 3, ...Array(10).fill(0)]);

  sql(world, "drop trigger refuse");
  for (const _ of ["first", "repeat"]) {
    expect((await sendAll()).filter((status) => status >= 300)).toEqual([]);
    expect(grown()).toEqual([10, 10, 5, 5, 5, 5, 5, 1, 2, 2, 1, 1]);
  }
});

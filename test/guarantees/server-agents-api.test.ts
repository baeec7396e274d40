import { expect, test } from "vitest";
import {
  ASKS,
  agentsOf,
  answer,
  CANCEL,
  DEFAULT,
  message,
  serveAgents,
  typeOf,
  until,
} from "../support/agents-client.ts";
import { DONE, hangs, runs } from "../support/scripted-model.ts";
import { collect, eventually, Served } from "../support/server.ts";

test("on the Agents API's one input route, a runner cannot answer and an approver cannot prompt or cancel", async () => {
  const { server, world } = await serveAgents([runs("touch a"), DONE], { policy: ASKS });
  const keys = [await server.key("runner"), await server.key("approver"), await server.key("admin", "other")];
  const [runner, approver, stranger] = keys.map((key) => agentsOf(server, key));
  const events = await until(
    runner.sessions.create({ ...DEFAULT, input: "Go.", stream: true }),
    "requires_action",
  );
  const { id, required_actions } = events.at(-1).session;
  const yes = answer(required_actions[0]);
  const send = (client, event) => client.sessions.events.create(id, { events: [event] });

  await expect(send(runner, yes)).rejects.toMatchObject({ status: 403 });
  await expect(send(approver, CANCEL)).rejects.toMatchObject({ status: 403 });
  await expect(send(approver, message("Go."))).rejects.toMatchObject({ status: 403 });
  await expect(send(stranger, yes)).rejects.toMatchObject({ status: 404 });
  await expect(stranger.sessions.items.list(id)).rejects.toMatchObject({ status: 404 });
  await expect(stranger.sessions.events.stream(id)).rejects.toMatchObject({ status: 404 });
  await expect(runner.create({ model: "default" })).rejects.toMatchObject({ status: 403 });
  expect(await runner.sessions.retrieve(id)).toMatchObject({ required_actions });

  await send(approver, yes);
  await eventually(async () => (await runner.sessions.retrieve(id)).status, "idle");
  expect(await world.staged(id)).toEqual(["added a"]);
});

test("an Agents API stream ends with its terminal events at a shutdown or a deletion", async () => {
  const { server, sessions, world, model } = await serveAgents([hangs, DONE], {
    settings: { drain_seconds: 0.1 },
  });
  const { id } = await sessions.create(DEFAULT);
  const watched = collect(await sessions.events.stream(id));
  const turn = collect(sessions.stream(id, { input: "Go." }));
  await eventually(() => model.requests.length, 1);
  await server.stop();
  expect((await turn).slice(-2).map(typeOf)).toEqual(["turn.failed", "idle"]);
  const [failed, idle, error] = (await watched).slice(-3);
  expect(failed.turn.error.message).toContain("interrupted");
  expect([typeOf(idle), error.error.code]).toEqual(["idle", "draining"]);

  const again = agentsOf(await Served.start(world)).sessions;
  const resumed = collect(
    await again.events.stream(id, {}, { headers: { "Last-Event-ID": error.event_id } }),
  );
  const next = await collect(again.stream(id, { input: "Go on." }));
  expect(typeOf(next.at(-2))).toBe("turn.completed");
  await again.delete(id);
  expect(await resumed).toMatchObject([
    ...next.map(({ event_id }) => ({ event_id })),
    { error: { code: "not_found" } },
  ]);
});

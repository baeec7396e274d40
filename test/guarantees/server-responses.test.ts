import { expect, test } from "vitest";
import { loopbackServer } from "../support/loopback.ts";
import { ASKS, assistant, clientOf, questionsOf, refusalOf, user, verdict } from "../support/responses.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";

test("a response's question is answered only by an approver of its project, for the call as it was made", async () => {
  const { server, world, model } = await serve([runs("touch asked"), DONE], { policy: ASKS });
  const keys = await Promise.all([
    server.key("runner"),
    server.key("approver"),
    server.key("admin", "other"),
  ]);
  const [runner, approver, stranger] = keys.map((key) => clientOf(server, key).responses);
  const first = await runner.create({ input: "Go." });
  const [question] = questionsOf(first);
  const changed = { arguments: '{"command":"touch changed"}' };
  const input = [user("Go."), { ...question, ...changed }, verdict(question, true, changed)];

  expect((await refusalOf(runner.create({ input }))).status).toBe(403);
  expect((await refusalOf(approver.create({ input: "Go." }))).status).toBe(403);
  expect((await refusalOf(stranger.create({ input }))).status).toBe(404);
  expect((await refusalOf(stranger.retrieve(first.id))).status).toBe(404);
  const onward = stranger.create({ previous_response_id: first.id, input: "Go." });
  expect((await refusalOf(onward)).code).toBe("previous_response_not_found");
  expect(model.requests).toHaveLength(1);

  expect((await approver.create({ input, instructions: "From the approver." })).output_text).toBe("Done.");
  expect(await world.staged(first.paddock.session_id)).toEqual(["added asked"]);
  expect(model.everything()).not.toContain("From the approver.");
});

test("a request adds no tool, and the same text finds no session of another key or user", async () => {
  const { server, model } = await serve(Array(4).fill(DONE));
  const listener = await loopbackServer((_, response) => response.end());
  const { responses } = clientOf(server);
  const declared = { type: "mcp", server_label: "paddock", server_url: listener.origin };
  for (const tool of [
    { ...declared, server_label: "mine" },
    { type: "function", name: "mine" },
  ]) {
    expect((await refusalOf(responses.create({ input: "Hi.", tools: [tool] }))).status).toBe(400);
  }
  const first = await responses.create({ input: "Hi.", tools: [declared], user: "ann" });
  expect([listener.requests, model.requests.length]).toEqual([[], 1]);

  const next = { input: [user("Hi."), assistant("Done."), user("More.")], user: "ann" };
  const ofKey = await clientOf(server, await server.key("runner")).responses.create(next);
  const ofUser = await responses.create({ ...next, user: "bob" });
  const own = await responses.create(next);
  const isSame = [ofKey, ofUser, own].map(({ paddock }) => paddock.session_id === first.paddock.session_id);
  expect(isSame).toEqual([false, false, true]);
});

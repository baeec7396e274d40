import { run, assistant as said } from "@openai/agents";
import { expect, test } from "vitest";
import { ASKS, agentOf, applyDiff, clientOf, questionsOf, user, verdict } from "../support/responses.ts";
import { Served } from "../support/server.ts";
import { writeFiles } from "../support/world.ts";
import { subject } from "./subjects/codex.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

test("both of OpenAI's clients converse with Codex, an approval included, and its diff is applied", async () => {
  const world = new AgentWorld(subject, {}, { policy: ASKS });
  writeFiles(world.home, { "agents/default.yaml": "{}", "agents/coder.yaml": "runtime: codex\n" });
  // Codex cannot hold a call between turns, so it makes it again after the answer.
  const asking = (name) => [...subject.shell(`touch ${name}`), ...subject.shell(`touch ${name}`)];
  const provider = await world.script(
    ...[subject.shell("echo one > a.txt"), says("Wrote a.")],
    ...[asking("b.txt"), says("Made b.")],
    ...[asking("c.txt"), says("Made c.")],
  );
  const server = await Served.start(world);

  const agent = agentOf(server, { model: "coder" });
  const first = await run(agent, [user("My name is Quill."), said("Noted."), user("Write a.")]);
  expect(provider.latest()).toContain("Quill");
  expect(first.finalOutput).toBe("Wrote a.");
  const asked = await run(agent, [...first.history, user("Make b.")]);
  asked.state.approve(asked.interruptions[0]);
  const second = await run(agent, asked.state);
  expect(second.finalOutput).toBe("Made b.");

  const { responses } = clientOf(server);
  const turn = (previous_response_id, input) =>
    responses.stream({ previous_response_id, input }).finalResponse();
  const waiting = await turn(second.lastResponseId, "Make c.");
  const third = await turn(
    waiting.id,
    questionsOf(waiting).map((question) => verdict(question)),
  );
  expect(third).toMatchObject({ model: "coder", status: "completed", output_text: "Made c." });
  expect(provider.latest()).toMatch(/Wrote a\..*Made b\./s);
  expect(provider.latest()).toContain("exec_command");

  expect(await applyDiff(server, third.paddock.session_id)).toEqual(["a.txt", "b.txt", "c.txt"]);
  expect(world.read("a.txt")).toBe("one\n");
});

import { expect, test } from "vitest";
import { ASKS, agentsOf, converse } from "../support/agents-client.ts";
import { Served } from "../support/server.ts";
import { writeFiles } from "../support/world.ts";
import { subject } from "./subjects/codex.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

test("OpenAI's client holds a conversation with the real Codex, with an approval, and its diff is applied", async () => {
  const world = new AgentWorld(subject, {}, { policy: ASKS });
  writeFiles(world.home, { "agents/default.yaml": "runtime: native", "agents/coder.yaml": "runtime: codex" });
  const provider = await world.script(subject.shell("echo one > a.txt"), says("Wrote it."));
  const server = await Served.start(world);
  const { sessions } = agentsOf(server);
  const { id } = await sessions.create({ agent: { model: "coder" }, metadata: { workspace: "app" } });
  expect((await sessions.stream(id, { input: "Write a.txt." }).finalResult()).output_text).toBe("Wrote it.");

  // Its call cannot be held, so it is made again after the answer.
  await world.script(subject.shell("touch b.txt"), subject.shell("touch b.txt"), says("Made it."));
  const { events, result } = await converse(sessions, id, "Make b.txt.", "approve");
  const actions = events.flatMap(({ session }) => session?.required_actions ?? []);
  expect(actions).toMatchObject([{ request: { name: "shell", arguments: { command: "touch b.txt" } } }]);
  expect(result.output_text).toBe("Made it.");
  expect(provider.latest()).toContain("Write a.txt.");
  expect((await sessions.turns.list(id)).data).toMatchObject([
    { agent_id: "coder" },
    { status: "completed" },
  ]);

  const diff = await server.ok("GET", `/api/sessions/${id}/diff`);
  expect(diff.files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
  expect(world.has("a.txt")).toBe(false);
  await server.ok("POST", `/api/sessions/${id}/apply`, { digest: diff.digest });
  expect([world.read("a.txt"), world.has("b.txt")]).toEqual(["one\n", true]);
});

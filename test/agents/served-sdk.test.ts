import { expect, test } from "vitest";
import { openIn } from "../support/sdk.ts";
import { collect } from "../support/server.ts";
import { subject } from "./subjects/codex.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

test("the SDK runs Codex in process, through an approval, and applies its work", async () => {
  const policy = { tools: { ask: ["shell(touch*)"] } };
  const world = new AgentWorld(subject, { "sum.js": "a - b\n" }, { policy, agent: { runtime: "native" } });
  const touch = subject.shell("touch fixed");
  await world.script(subject.edit(world.path("sum.js"), "a - b", "a + b"), touch, touch, says("Fixed."));
  const paddock = await openIn(world);
  const [asked, progress] = [[], []];

  const turn = await paddock.run("Fix the failing test", {
    runtime: "codex",
    workspace: ".",
    onProgress: ({ message }) => progress.push(message),
    onApproval: ({ summary }) => asked.push(summary) > 0,
  });
  expect((await collect(turn.text())).join("")).toBe("Fixed.");
  expect(await turn.result()).toMatchObject({ status: "completed", text: "Fixed." });
  expect(asked).toEqual([expect.stringContaining("touch fixed")]);
  expect(progress.slice(1, 3)).toEqual(["Starting the sandbox and codex.", "The agent is at work."]);
  expect(world.read("sum.js")).toBe("a - b\n");
  await turn.apply();
  expect([world.read("sum.js"), world.has("fixed")]).toEqual(["a + b\n", true]);
  await paddock.close();
});

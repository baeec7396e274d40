import { expect, test } from "vitest";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { stagedBy } from "./support/conformance.ts";

const hooks = {
  before_tool: [{ run: "if grep -q forbidden; then echo Not that one.; exit 1; fi", tools: ["shell"] }],
  after_tool: [{ run: "echo tidied >> fine", tools: ["shell"], workspace: "write" }],
  end_of_turn: [{ run: "cat fine" }],
};

// Qwen Code's calls and results take the same way as any ACP agent's.
test.each([codex, claudeCode, qwenCode])("hooks bind $name", async (subject) => {
  const world = new AgentWorld(subject, {}, { agent: { hooks } });
  await world.script(subject.shell("touch forbidden"), subject.shell("echo made > fine"), says("Done."));
  const run = await world.run();
  expect(run.result.status, run.stderr).toBe("completed");
  expect(JSON.stringify(world.provider.requests)).toContain("Not that one.");
  expect(run.ofType("hook_result").at(-1)).toMatchObject({ moment: "end_of_turn", output: "made\ntidied" });
  expect(stagedBy(run)).toEqual(["added fine"]);
});

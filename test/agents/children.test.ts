import { expect, test } from "vitest";
import { setAgents } from "../support/children.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { codeModeSubject, subject as codex, usesFreeform } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { expectCompleted } from "./support/conformance.ts";

// Qwen Code speaks Claude Code's API too. It is a parent in extensions.test.ts.
test.each([
  { parent: codex, child: codex },
  { parent: claudeCode, child: claudeCode },
  { parent: claudeCode, child: qwenCode },
])(
  "$parent.name delegates to $child.name, which waits for an answer and is carried on",
  async ({ parent, child }) => {
    const { shell } = child;
    const policy = { tools: { ask: ["shell(touch*)"] } };
    const world = new AgentWorld(parent, {}, { agent: { agents: ["coder"] }, policy });
    setAgents(world, { coder: child.agent });
    const delegation = parent.mcp("paddock", "delegate", { agent: "coder", task: "Mark the jars." });
    const provider = await world.script(delegation, shell("echo once >> log"), shell("touch asked"));
    const first = await world.run();
    const { id, approvals } = first.result;
    expect([first.code, approvals]).toEqual([5, [expect.objectContaining({ agent: "coder" })]]);
    expect((await world.run(["--resume", id])).result.approvals).toEqual(approvals);
    expect(provider.requests).toHaveLength(3);

    await world.paddock(["approvals", "approve", approvals[0].id]);
    await world.script(delegation, shell("touch asked"), says("The jars are marked."), says("All done."));
    const second = await world.run(["--resume", id, "--apply"]);
    expectCompleted(second);
    expect(provider.requests[3].raw).toContain("call delegate again");
    expect(second.ofType("child_started")[0].child).toBe(first.ofType("child_started")[0].child);
    expect([world.read("log"), world.has("asked")]).toEqual(["once\n", true]);
    expect(provider.latest()).toContain("The jars are marked.");
  },
);

test("a command that Codex asks for while a writing child works waits for that child", async () => {
  const world = new AgentWorld(codeModeSubject, {}, { agent: { agents: ["slow"] } });
  const script = "echo child in >> log; sleep 3; echo child out >> log";
  setAgents(world, { slow: { runtime: "command", command: ["sh", "-c", script] } });
  const atOnce = `const child = tools.mcp__paddock__delegate({ agent: "slow", task: "Go." });
    await new Promise((resolve) => setTimeout(resolve, 1500));
    await Promise.all([child, tools.exec_command({ cmd: "echo parent >> log" })]);`;
  await world.script(usesFreeform("exec", atOnce), says("All done."));
  expectCompleted(await world.run(["--apply", "Go."]));
  expect(world.read("log")).toContain("child in\nchild out\n");
  expect(world.read("log")).toContain("parent");
});

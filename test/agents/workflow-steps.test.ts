import { expect, test } from "vitest";
import { billed } from "../support/scripted-provider.ts";
import { cel, runWorkflow } from "../support/workflows.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

const fanOut = (items, ceiling) => ({
  steps: [
    {
      id: "all",
      for_each: items,
      max_concurrent: 1,
      max_total_cost_usd: ceiling,
      do: { workflow: { name: "pair", inputs: { item: cel("item") } } },
    },
  ],
});

const PAIR = {
  inputs: { item: { type: "string" } },
  steps: [
    { id: "fix", agent: { name: "fixer", prompt: `Fix ${cel("inputs.item")}.` } },
    {
      id: "review",
      needs: ["fix"],
      workspace: "read_only",
      agent: { name: "critic", prompt: "Review it.", schema: { type: "object", required: ["ok"] } },
    },
  ],
  outputs: { ok: cel("steps.review.output.ok") },
};

test("Codex fixes and Claude Code reviews, and both draw on a fan-out's ceiling", async () => {
  const world = new AgentWorld(
    codex,
    { ".paddock/workflows/pair.yaml": JSON.stringify(PAIR) },
    { git: true },
  );
  const fixer = await world.addAgent("fixer", codex, [codex.shell("echo mended-text > a"), says("Fixed.")]);
  const critic = await world.addAgent("critic", claudeCode, [
    claudeCode.shell("cat a; touch b"),
    says("It looks right."),
    says('{"ok": true}'),
  ]);
  const run = await runWorkflow(world, fanOut(["a"], 5));
  expect(run.steps.all?.output, run.stderr).toEqual([{ ok: true }]);
  expect(critic.latest()).toMatch(/mended-text.*Read-only file system/);
  expect(await world.staged(run.result.id)).toEqual(["added a"]);
  const tokens = billed(codex.api, 2).input_tokens + billed(claudeCode.api, 3).input_tokens;
  expect(run.result.usage.input_tokens).toBe(tokens);

  const starved = await runWorkflow(world, fanOut(["a", "b", "c"], 0.001));
  expect(starved.result).toMatchObject({
    status: "limit",
    error: { message: expect.stringContaining("max_total_cost_usd") },
  });
  expect(starved.ofType("turn_started").filter(({ runtime }) => runtime)).toHaveLength(1);
  expect([fixer.requests.length, critic.requests.length]).toEqual([2, 3]);
});

import { expect, test } from "vitest";
import { button, column, FORM, WHOLE_ANSWER } from "../support/frames.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { expectCompleted, patiently } from "./support/conformance.ts";

test("Codex's frame waits, and the resumed agent is told the answer", async () => {
  const world = new AgentWorld(codex, {}, { agent: { tools: ["ui_present", "shell"] } });
  const provider = await world.script(codex.mcp("paddock", "ui_present", { frame: FORM }), says("Shipped."));
  const { code, result } = await world.run();
  expect([code, result.approvals]).toMatchObject([5, [{ kind: "frame", input: FORM }]]);
  const flags = ["--action", "ship", "--value", "release_note=Go.", "--value", "targetRegion=us"];
  await world.json(["approvals", "answer", result.approvals[0].id, ...flags]);
  expectCompleted(await world.run(["--resume", result.id]));
  expect(provider.latest()).toContain(JSON.stringify(JSON.stringify(WHOLE_ANSWER)).slice(1, -1));
});

test.each([claudeCode, qwenCode])("on a terminal, the call of $name gets the answer", async (subject) => {
  const world = new AgentWorld(subject);
  const frame = column(button("ship"), button("hold"));
  const provider = await world.script(subject.mcp("paddock", "ui_present", { frame }), says("Held."));
  const terminal = startOnTerminal(world, ["run", "Ask me."]);
  await patiently(() => expect(terminal.printed()).toContain("Which button?"));
  terminal.type("2\r");
  expect((await terminal.finished).code).toBe(0);
  expect(provider.latest()).toMatch(/action\\+":\\+"hold/);
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../src/base/state-files.ts";
import { Served } from "../support/server.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

const AGENTS = { claude: claudeCode, codex, qwen: qwenCode };

test("each agent goes on in a home that was restored elsewhere", async () => {
  const world = new AgentWorld(codex);
  const [providers, turns] = [{}, {}];
  for (const [agent, subject] of Object.entries(AGENTS)) {
    providers[agent] = await world.addAgent(agent, subject, [says("Hello."), says("Heron.")]);
  }
  const server = await Served.start(world);
  for (const agent of Object.keys(AGENTS)) {
    turns[agent] = await server.run({ agent, prompt: "Remember the word heron." });
  }
  const file = join(world.base, "backup.tar");
  await world.json(["backup", file]);
  await server.stop();
  removeTree(world.home);

  world.home = join(world.base, "restored");
  world.env.PADDOCK_HOME = world.home;
  await world.json(["restore", file]);
  const restored = await Served.start(world);
  for (const agent of Object.keys(AGENTS)) {
    expect(await restored.next(turns[agent]), agent).toMatchObject({ status: "completed", text: "Heron." });
    expect(providers[agent].latest(), agent).toContain("Remember the word heron.");
  }
});

import { join } from "node:path";
import { expect, test } from "vitest";
import { removeTree } from "../../src/base/state-files.ts";
import { Served } from "../support/server.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

test.for([claudeCode, codex, qwenCode])(
  "$name goes on in a home that was restored elsewhere",
  async (subject) => {
    const world = new AgentWorld(subject);
    const provider = await world.script(says("Hello."), says("Heron."));
    const server = await Served.start(world);
    const first = await server.run({ prompt: "Remember the word heron." });
    const file = join(world.base, "backup.tar");
    await world.json(["backup", file]);
    await server.stop();
    removeTree(world.home);

    world.home = join(world.base, "restored");
    world.env.PADDOCK_HOME = world.home;
    await world.json(["restore", file]);
    expect(await (await Served.start(world)).next(first)).toMatchObject({
      status: "completed",
      text: "Heron.",
    });
    expect(provider.requests.at(-1).raw).toContain("Remember the word heron.");
  },
);

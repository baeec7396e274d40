import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { startOnTerminal } from "../support/terminal.ts";
import { SUBJECTS } from "./subjects/all.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { patiently } from "./support/conformance.ts";

/** Past the minute after which agents give up on a question of their own. */
const DELAY_MS = 65_000;

// All wait through the same minute.
test("every agent waits for an answer that comes late, and then runs the call once", async () => {
  const waiting = [];
  for (const subject of SUBJECTS) {
    const world = new AgentWorld(subject, {}, { policy: { tools: { ask: ["shell"] } } });
    await world.script(subject.shell("echo once >> log"), says("All done here."));
    world.configure({ agent_silence_seconds: 45 });
    const run = startOnTerminal(world, ["run", "--in-place", "--max-seconds", "60", "Do the task."]);
    await patiently(() => expect(run.printed(), subject.name).toMatch(/echo once >> log.*Allow it\?/s));
    waiting.push({ world, run, name: subject.name });
  }
  await sleep(DELAY_MS);
  for (const { world, run, name } of waiting) {
    expect([name, world.has("log"), world.provider.requests.length]).toEqual([name, false, 1]);
    run.type("o\n");
    const { code, stdout } = await run.finished;
    expect([name, code, world.read("log")], stdout).toEqual([name, 0, "once\n"]);
  }
});

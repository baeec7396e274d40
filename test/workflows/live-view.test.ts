import { expect, test } from "vitest";
import { markedSleep } from "../support/processes.ts";
import { runs } from "../support/scripted-model.ts";
import { answering, fanOut, promptOf, range } from "../support/workflow-models.ts";
import { cel, writeWorkflow } from "../support/workflows.ts";
import { World } from "../support/world.ts";
import { startOnScreen } from "./support/screen.ts";

/** A model that answers the first `allowed` items, and more as it is told to. */
async function gatedModel(world, allowed) {
  const waiting = new Map();
  const before = (request) => {
    const index = Number(promptOf(request).split(" ")[1]);
    return index < allowed || new Promise((resolve) => waiting.set(resolve, index));
  };
  await world.useModel(answering({ before }).script);
  return (more) => {
    allowed = more;
    for (const [resolve, index] of waiting) if (index < allowed) resolve();
  };
}

const times = (text, part) => text.split(part).length - 1;

test("shows the tree, a bar, spending and time left, pauses on Ctrl-C, and resumes from there", async () => {
  const world = new World();
  const allow = await gatedModel(world, 10);
  const steps = [
    fanOut(40, { max_concurrent: 2 }),
    { id: "sum", needs: ["each"], set: cel("size(steps.each.output)") },
  ];
  writeWorkflow(world, { limits: { max_cost_usd: 2 }, steps, outputs: { sum: cel("steps.sum.output") } });

  const first = startOnScreen(world, ["workflow", "run", "flow", "--id", "r1"]);
  const early = await first.sees(
    /each +for_each █+░+ 10\/40 · \$0\.0020.*\n.*\[10\] +model.*\n.*\[11\] +model.*\n○ sum +set\n.* · \$0\.0020 of \$2\.00/,
  );
  expect(early).toMatch(/^Run r1 · flow · sandboxed\n/);
  allow(12);
  await first.sees(/12\/40 · \d+ s left.*at least \d+ s left/s);
  first.type("\x03");
  expect((await first.finished).code).toBe(130);
  const paused = await first.text();
  expect(paused).toMatch(/! each .*12\/40 · interrupted.*\nPaused · .*paddock workflow resume r1 /s);
  expect(times(paused, "for_each")).toBe(1);

  const second = startOnScreen(world, ["workflow", "resume", "r1"]);
  await second.sees(/ 12\/40/);
  expect(second.printed()).not.toContain(" 0/40");
  const watcher = startOnScreen(world, ["workflow", "status", "--watch"]);
  await watcher.sees(/ 12\/40.*Running · /s);
  allow(40);
  for (const screen of [second, watcher]) {
    expect((await screen.finished).code).toBe(0);
    const end = await screen.text();
    expect(end).toMatch(/✓ each +for_each 40\/40.*sum: 40\n\nCompleted · .* of \$2\.00/s);
    expect(times(end, "for_each")).toBe(1);
  }
});

test("fits a narrow and short window, keeps what is under way in it, and spells out users' text", async () => {
  const world = new World();
  await gatedModel(world, 3);
  const chain = range(30).map((index) => ({ id: `a_rather_long_step_name_${index}`, set: 1 }));
  const signal = "\x1b]0;owned\x07\n漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字";
  const steps = [...chain, fanOut(20), { id: "hear", wait: { signal: cel("inputs.signal") } }];
  writeWorkflow(world, { inputs: { signal: { type: "string" } }, steps });
  const args = ["workflow", "run", "flow", "--input", JSON.stringify({ signal })];

  const narrow = startOnScreen(world, [...args, "--id", "n"], { columns: 34, rows: 9 });
  const wide = startOnScreen(world, [...args, "--id", "w"], { columns: 100, rows: 12 });
  const tiny = startOnScreen(world, [...args, "--id", "t"], { columns: 26, rows: 5 });
  await narrow.sees(/each .*3\/20.*◷ hear.*more steps/s);
  await wide.sees(/ 3\/20.*the signal \\x1b\]0;owned\\x07 漢字.*…/s);
  await tiny.sees(/each .*3\/20/);
  for (const [screen, rows] of [
    [narrow, 9],
    [wide, 12],
    [tiny, 5],
  ]) {
    const seen = await screen.sees(/\n[2-9]\.\d s|\n\d\d s/);
    // A frame that scrolled or wrapped would have left lines behind.
    expect(seen.split("\n").length).toBeLessThanOrEqual(rows);
    expect(await screen.wrapped()).toBe(0);
    screen.type("\x03");
    await screen.finished;
    await screen.text();
    expect(screen.titles).toEqual([]);
  }
});

test("leaves the terminal to a human step's card, and takes the end of input for no decision", async () => {
  const world = new World();
  const steps = [
    { id: "check", human: { message: "Post them?" } },
    { id: "tick", wait: { for: 0.3 } },
  ];
  writeWorkflow(world, { steps, outputs: { answer: cel("steps.check.output") } });

  const left = startOnScreen(world, ["workflow", "run", "flow", "--id", "r1"]);
  await left.sees(/Approve\? \[y\]es, \[n\]o:$/);
  left.type("\x04");
  expect((await left.finished).code).toBe(130);
  expect(await world.json(["approvals", "list"])).toMatchObject([{ kind: "human", status: "pending" }]);

  const asked = startOnScreen(world, ["workflow", "resume", "r1"]);
  expect(await asked.sees(/│ {3}message: Post them\?.*\[n\]o:$/s)).not.toMatch(/session|for_each|◷/);
  asked.type("y\nlooks right\n");
  expect((await asked.finished).code).toBe(0);
  expect(await asked.text()).toMatch(
    /Post them\?.*✓ check.*answer: {"approved":true,"reason":"looks right"}/s,
  );
});

test("offers again, fail or skip for a step that a crash caught, and shows its very work", async () => {
  const world = new World();
  const sleep = markedSleep();
  const steps = [
    { id: "post", run: sleep.command, env: { TO: "everyone" } },
    { id: "after", needs: ["post"], set: cel("steps.post.status") },
  ];
  writeWorkflow(world, { steps, outputs: { post: cel("steps.after.output") } });
  const killed = world.start(["workflow", "run", "flow", "--id", "r1"]);
  await sleep.started();
  killed.child.kill("SIGKILL");
  await killed.finished;

  const asked = startOnScreen(world, ["workflow", "resume", "r1"]);
  const card = await asked.sees(/Run step post again\?.*\[a\]gain, \[f\]ail, \[s\]kip:$/s);
  expect(card).toContain(`script: ${sleep.command}\n│   env: {"TO":"everyone"}`);
  asked.type("skip\n");
  expect((await asked.finished).code).toBe(0);
  expect(await asked.text()).toContain("post: skipped");
});

test("asks about an agent step's call in place of the tree, and then shows what the agent is doing", async () => {
  const world = new World({}, { policy: { tools: { ask: ["shell(sleep*)"] } } });
  const sleep = markedSleep();
  await world.useModel([runs(sleep.command)]);
  writeWorkflow(world, { steps: [{ id: "fix", agent: { name: "default", prompt: "Fix it." } }] });
  const screen = startOnScreen(world, ["workflow", "run", "flow", "--id", "r1"]);
  await screen.sees(/command: sleep.*\[o\]nce, \[s\]ession, \[d\]eny:$/s);
  screen.type("o\n");
  await screen.sees(/fix +agent .*shell sleep 300/);
  expect((await world.paddock(["workflow", "cancel", "r1"])).code).toBe(0);
  expect((await screen.finished).code).toBe(130);
  expect(await screen.text()).toMatch(/- fix +agent +cancelled.*\nCancelled · /s);
  await sleep.ended();
  expect((await world.json(["usage", "--session", "r1"])).total.calls).toBe(1);
});

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answerWith } from "../support/answers.ts";
import { button, column, FORM, input, text } from "../support/frames.ts";
import { answerIn, approvalsIn, runStatusIn } from "../support/in-process.ts";
import { openChat } from "../support/screen.ts";
import { cel, each, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { REPOSITORY, World } from "../support/world.ts";

const ASKS = { steps: [{ id: "ask", ui: { frame: FORM } }], outputs: { answer: cel("steps.ask.output") } };

test("a ui step waits through a crash as one question, and gives the action and the values", async () => {
  const world = new World();
  const killed = openChat(world, ["workflow", "run", writeWorkflow(world, ASKS), "--id", "r1"]);
  await killed.shows(/drawn by the step ask[\s\S]*release_note:/);
  process.kill(killed.pid(), "SIGKILL");
  await killed.finished;
  expect((await workflow(world, ["resume", "r1"])).code).toBe(5);
  const [{ id }, ...others] = await approvalsIn(world, { all: true });
  expect(others).toEqual([]);

  const answer = (...flags) => world.paddock(["approvals", "answer", id, ...flags]);
  expect((await world.paddock(["approvals", "approve", id])).stderr).toContain("cannot be approved");
  expect(await answer()).toMatchObject({ code: 2, stderr: expect.stringContaining("one of: ship, hold") });
  expect((await answer("--action", "ship")).stderr).toContain("values.release_note is required");
  const given = await answer("--action", "hold", "--value", "release_note=a=b", "--value", "notify=true");
  expect(given.stdout).toMatch(/Answered: hold\.[\s\S]*workflow resume r1/);
  expect((await answer("--action", "ship")).stderr).toMatch(/is answered already, by \w+/);
  const values = { release_note: "a=b", targetRegion: "eu", notify: true, type: "" };
  expect((await workflow(world, ["resume", "r1"])).result.outputs).toEqual({
    answer: { action: "hold", values },
  });
});

test("what expressions put in a frame meets the schema and the guard; a dismissal is an answer, a timeout is not", async () => {
  const world = new World();
  const shows = (...nodes) => ({ ui: { frame: column(...nodes) } });
  const definition = each({
    number: shows(text(cel("1 + 1"))),
    late: { ...shows(text("Quick.")), timeout: 0.05 },
    table: shows({ type: "table", columns: ["n"], rows: cel("[1, 2].map(n, [string(n)])") }),
  });
  await runWorkflow(world, definition, ["--id", "r1"]);
  const frame = (await approvalsIn(world)).find(({ name }) => name === "table");
  expect(frame.input.root.children[0].rows).toEqual([["1"], ["2"]]);
  await answerIn(world, frame.id, "denied");
  await workflow(world, ["resume", "r1", "--wait"]);
  const outcomeOf = (step) => world.json(["workflow", "status", "r1", "--step", step]);
  expect(await Promise.all(["number", "late", "table"].map(outcomeOf))).toMatchObject([
    { error: { message: expect.stringContaining("frame.root.children.0.text must be text") } },
    { error: { message: expect.stringMatching(/time/) } },
    { output: { action: null, values: {} } },
  ]);
  const guarded = await runWorkflow(world, each({ ask: shows(input("a", cel("'Pass' + 'word'"))) }));
  expect([guarded.code, guarded.ofType("approval_requested")]).toEqual([3, []]);
});

test("what is wrong with a frame as it is written stops the run before any step, with its line", async () => {
  const world = new World();
  const written = `steps:
  - id: ask
    ui:
      frame:
        root:
          type: column
          children:
            - { type: text, text: "${cel("run.id")}" }
            - { type: badge, text: 12 }
`;
  expect(await runWorkflow(world, written)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/flow.yaml:9: .*children.1.text must be text, so put it in quotes/),
  });
  const steps = [
    { id: "first", set: 1 },
    { id: "ask", needs: ["first"], ui: { frame: column(text(cel("run.id")), button("wipe")) } },
  ];
  expect(await runWorkflow(world, { steps })).toMatchObject({
    code: 3,
    steps: {},
    stderr: expect.stringContaining("ui.destructive"),
  });
  world.setPolicy({ ui: { destructive: true } });
  expect((await runWorkflow(world, { steps })).code).toBe(5);
});

test("the example of the docs is answered at a terminal", async () => {
  const world = new World();
  const [, example] = /```yaml\n([\s\S]*?)```/.exec(readFileSync(join(REPOSITORY, "docs/frames.md"), "utf8"));
  const screen = openChat(world, ["workflow", "run", writeWorkflow(world, example), "--id", "r1"]);
  await answerWith(screen, "region (1 to 2):", "2\r\r1\r");
  expect((await screen.finished).code).toBe(0);
  expect((await runStatusIn(world, "r1")).outputs).toEqual({ region: "us" });
});

test("a number that is also another option's text says which it chose", async () => {
  const world = new World();
  const frame = column({ type: "select", name: "cores", label: "Cores", options: ["2", "4", "8"] });
  const screen = openChat(world, ["workflow", "run", writeWorkflow(world, each({ ask: { ui: { frame } } }))]);
  await answerWith(screen, "cores (1 to 3):", "2\r");
  await screen.shows(/Option 2 is 4\./);
  await answerWith(screen, "keep it:", "no\r1\r\r");
  expect((await screen.finished).code).toBe(0);
  const [{ answer }] = await approvalsIn(world, { all: true });
  expect(answer.values).toEqual({ cores: "2" });
});

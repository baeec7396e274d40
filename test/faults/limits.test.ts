// Each limit is tried at its edge, which must pass, and one past it, which must not.
import { expect, test } from "vitest";
import { PaddockError } from "../../src/base/errors.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { ToolError } from "../../src/tools/tool.ts";
import { ExpressionError } from "../../src/workflows/expressions/scope.ts";
import { call, calls, DONE } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { World } from "../support/world.ts";
import { DEFINITION_EDGES } from "./limits/definitions.ts";
import { PART_EDGES } from "./limits/parts.ts";
import { REQUEST_EDGES } from "./limits/requests.ts";
import { bytes, text } from "./limits/sizes.ts";

const REFUSALS = [PaddockError, ExpressionError, ToolError];

async function outcomeOf(attempt, size) {
  try {
    return (await attempt(size)) === false ? "refused" : "taken";
  } catch (error) {
    if (!REFUSALS.some((Refusal) => error instanceof Refusal)) throw error;
    return `refused: ${error.message}`;
  }
}

test.for([...DEFINITION_EDGES, ...PART_EDGES])("%s holds at its edge", async ([name, attempt]) => {
  expect(await outcomeOf(attempt, LIMITS[name])).toBe("taken");
  expect(await outcomeOf(attempt, LIMITS[name] + 1)).toMatch(/^refused/);
});

test("the server holds each limit at each of its entrances", async () => {
  const { server } = await serve([]);
  for (const [name, requestOf] of REQUEST_EDGES) {
    const [within, past] = [requestOf(LIMITS[name]), requestOf(LIMITS[name] + 1)];
    const [taken, refused] = [await server.request(...within), await server.request(...past)];
    const label = `${name} at ${within[1].slice(0, 40)}: ${taken.text.slice(0, 200)} ${refused.text.slice(0, 200)}`;
    expect.soft(taken.status, label).toBeOneOf([200, 201, 404, 409]);
    expect.soft(refused.status, label).toBeOneOf([400, 413]);
  }
});

test("the server holds the limits on what piles up", async () => {
  const { server } = await serve([]);
  const statusOf = async (method, path, body) => (await server.request(method, path, { body })).status;

  for (let revision = 0; revision <= LIMITS.definitionRevisions; revision++) {
    await server.ok("PUT", "/api/definitions/a", { definition: { description: `n${revision}` } });
  }
  const revisions = await server.ok("GET", "/api/definitions/a/revisions");
  expect(revisions.data).toHaveLength(LIMITS.definitionRevisions);

  for (let revision = 0; revision <= LIMITS.pageWorkflowRevisions; revision++) {
    const steps = [{ id: "a", wait: { signal: `n${revision}` } }];
    await server.ok("PUT", "/api/workflows/a", { definition: { steps } });
  }
  const page = await server.ok("GET", "/api/workflows/a/revisions");
  expect([page.data.length, page.has_more]).toEqual([LIMITS.pageWorkflowRevisions, true]);

  const run = await server.ok("POST", "/api/runs", { workflow: "a" });
  // The name and the payload's quotes count too.
  const signal = (size) =>
    statusOf("POST", `/api/runs/${run.id}/signal`, { name: "a", payload: bytes(size - 3) });
  expect([(await signal(LIMITS.signalBytes)) < 300, await signal(LIMITS.signalBytes + 1)]).toEqual([
    true,
    413,
  ]);

  const sandbox = `/api/sandboxes/${(await server.ok("POST", "/api/sandboxes", {})).id}`;
  const sleeper = { command: ["sleep", "600"], background: true };
  for (let started = 0; started < LIMITS.sandboxProcesses; started++) {
    await server.ok("POST", `${sandbox}/processes`, sleeper);
  }
  expect(await statusOf("POST", `${sandbox}/processes`, sleeper)).toBe(429);
  await server.ok("DELETE", sandbox);
});

test("an agent's tools hold their limits", async () => {
  const lines = (count) => "a\n".repeat(count);
  const editable = (size) => `old${" ".repeat(size - 3)}`;
  const read = (path) => call("read_file", { path });
  const edit = (path) => call("edit_file", { path, old_text: "old", new_text: "new" });
  const edges = [
    ["readLines", lines, read, "The file goes on"],
    ["lineCharacters", text, read, "rest of line cut"],
    ["commandOutputBytes", bytes, (path) => call("shell", { command: `cat ${path}` }), "cut"],
    ["editBytes", editable, edit, "is over"],
  ];
  const cases = edges.flatMap(([name, contentOf, callOf, mark]) =>
    [0, 1].map((more) => ({
      path: `${name}-${more}`,
      content: contentOf(LIMITS[name] + more),
      callOf,
      mark,
    })),
  );
  const world = new World(Object.fromEntries(cases.map(({ path, content }) => [path, content])));
  world.write({ "AGENTS.md": `${text(LIMITS.projectInstructionBytes)}!` });
  const job = call("shell", { command: "sleep 600", background: true });
  const jobs = Array(LIMITS.backgroundJobs + 1).fill(job);
  const script = [calls(...cases.map(({ path, callOf }) => callOf(path))), calls(...jobs), DONE];
  const { outputs, model } = await world.turn(script, ["--in-place"]);

  for (const [index, { path, mark }] of cases.entries()) {
    expect
      .soft(outputs[index].includes(mark), `${path}: ${outputs[index].slice(-200)}`)
      .toBe(path.endsWith("1"));
  }
  expect(outputs.slice(cases.length).map((output) => output.startsWith("Started"))).toEqual(
    jobs.map((_, index) => index < LIMITS.backgroundJobs),
  );
  expect(model.everything()).toContain(`${text(LIMITS.projectInstructionBytes)}\\n[Cut at`);
});

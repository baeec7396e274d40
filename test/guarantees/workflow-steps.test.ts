import { expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { onHostWith } from "../support/hosts.ts";
import { loopbackServer } from "../support/loopback.ts";
import { meetingOf } from "../support/meeting.ts";
import { markedSleep } from "../support/processes.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { storedBytes, storeSecrets } from "../support/vault.ts";
import { cel, each, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const agent = (name) => ({ agent: { name, prompt: "Go." } });

test("with no working sandbox, a workflow that can reach a script is refused before its first step", async () => {
  const world = new World();
  const model = await world.useModel([DONE]);
  onHostWith(world, "--disable-userns");
  writeWorkflow(world, { steps: [{ id: "items", for_each: [1], do: { run: "true" } }] }, "child");
  const steps = [
    { id: "ask", model: { prompt: "Hi." } },
    { id: "then", needs: ["ask"], workflow: { name: "child" } },
  ];
  expectProblem(await runWorkflow(world, { steps }), 3, /child\.yaml:\d+: step items\[\]/, "--no-sandbox");
  expect(model.requests).toEqual([]);
  expect((await runWorkflow(world, { steps }, ["--no-sandbox"])).code).toBe(0);
});

test("a script gets its values as data, its secrets unlogged, and nothing of the host's", async () => {
  const [secret, odd] = ["vault-value-0123456789", '$(touch ran); `touch ran` "'];
  const world = new World();
  await world.useModel([]);
  await storeSecrets(world, { TOKEN: secret });
  const path = writeWorkflow(world, {
    inputs: { odd: { type: "string" }, half: { type: "string" } },
    ...each({
      data: { run: 'echo "$V"; cat', env: { V: cel("inputs.odd") }, stdin: cel("inputs.odd") },
      granted: {
        run: 'rev <<< "$TOKEN"; echo "$TOKEN" | tee /tmp/t /dev/stderr; exit 1',
        secrets: ["TOKEN"],
      },
      next: { needs: ["granted"], run: "(env; cat /tmp/t || true) | rev" },
      key: { run: "true", env: { V: cel(`inputs.half + "${FAKE_KEY.slice(9)}"`) } },
    }),
  });
  await world.paddock(["trust", "--yes"]);
  const input = JSON.stringify({ odd, half: FAKE_KEY.slice(0, 9) });
  const run = await workflow(world, ["run", path, "--input", input], { env: { SENTINEL: "of-the-host" } });
  const reversed = ({ output }) => [...output.stdout].reverse().join("");
  expect(run.steps.data.output.stdout).toBe(`${odd}\n${odd}`);
  expect(await world.staged(run.result.id)).toEqual([]);
  expect(reversed(run.steps.granted)).toContain(secret);
  expect(run.stdout + run.stderr + storedBytes(world)).not.toContain(secret);
  expect(reversed(run.steps.next)).toContain("PATH=");
  expect(reversed(run.steps.next)).not.toMatch(/of-the-host|sk-fake|vault-value|^V=/m);
  expect(run.steps.key).toMatchObject({
    status: "refused",
    error: { message: expect.stringContaining("provider's key") },
  });
});

test("nothing that a step started outlives it, its timeout or max_seconds", async () => {
  const [left, timed, limited] = [markedSleep(), markedSleep(), markedSleep()];
  const world = new World({}, { policy: { limits: { max_seconds: 3 } } });
  const stubborn = ({ command }) => `trap '' TERM; setsid ${command} > /dev/null 2>&1 &`;
  const list = "cat /proc/[0-9]*/comm";
  const run = await runWorkflow(
    world,
    each({
      leaves: { run: `${stubborn(left)} until grep -q sleep /proc/[0-9]*/comm; do :; done` },
      after: { needs: ["leaves"], run: list },
      timed: { run: `${stubborn(timed)} wait`, timeout: 0.3 },
      limited: { workspace: "own", run: `${stubborn(limited)} wait` },
    }),
  );
  expect(run.steps.leaves.status).toBe("completed");
  expect(run.steps.after.output.stdout).not.toContain("sleep");
  expect(run.steps.timed.error.message).toContain("timed out");
  expect(run.steps.limited.error.message).toContain("max_seconds of 3");
  expect([left, timed, limited].map(({ running }) => running())).toEqual([0, 0, 0]);
});

test.each(["overlay", "copy"])(
  "writers never overlap; readers do, and cannot write (%s)",
  async (staging) => {
    const [writers, readers] = [await meetingOf(1, { lingerMs: 150 }), await meetingOf(3)];
    const allow = [writers, readers].flatMap(({ policy }) => policy.network.allow);
    const world = new World(
      { ".paddock/agents/critic.yaml": "mode: read_only" },
      { staging, policy: { network: { allow } } },
    );
    const write = (name) => `${writers.command}; echo ${name} >> log`;
    const read = `${readers.command}; sort log; touch scribble 2>&1 || true`;
    const model = await world.useModel([runs(write("agent")), DONE, runs(read), DONE]);
    const reading = { needs: ["run", "tool", "agent"], workspace: "read_only", run: read };
    const run = await runWorkflow(
      world,
      each({
        run: { run: write("run") },
        tool: { tool: { name: "shell", with: { command: write("tool") } } },
        agent: agent("default"),
        one: reading,
        two: reading,
        critic: { needs: reading.needs, ...agent("critic") },
      }),
    );
    expect([writers.mostAtOnce(), readers.mostAtOnce()]).toEqual([1, 3]);
    for (const seen of [run.steps.one.output.stdout, run.steps.two.output.stdout, model.toolOutputs()[0]]) {
      expect(seen).toMatch(/^agent\nrun\ntool\n.*Read-only file system/);
    }
    expect(await world.staged(run.result.id)).toEqual(["added log"]);
  },
);

test("each step is under the file rules of its own moment, and a reader under its own agent's", async () => {
  const files = {
    ".env": "hidden-value\n",
    "notes.txt": "noted-value\n",
    "later.txt": "later-value\n",
    ".paddock/agents/narrow.yaml": "{ mode: read_only, policy: { files: { deny: [notes.txt] } } }",
  };
  const world = new World(files);
  const server = await loopbackServer((_request, response) => {
    world.setPolicy({ files: { deny: ["later.txt"] }, tools: { deny: ["shell(date*)"] } });
    response.end();
  });
  world.setPolicy({ network: { allow: [`127.0.0.1:${server.port}`] } });
  const all = "cat .env notes.txt later.txt || true";
  const model = await world.useModel([runs(`${all}; echo looked`), DONE]);
  const needs = ["after"];
  const run = await runWorkflow(
    world,
    each({
      before: { run: `${all}; curl -s ${server.origin}` },
      after: { needs: ["before"], run: `${all}; echo > .paddock/policy.yaml; echo > plain` },
      date: { needs, run: "date" },
      tool: { needs, tool: { name: "read_file", with: { path: cel("'.env'") } } },
      wide: { needs, workspace: "read_only", run: `${all}; sleep 1` },
      narrow: { needs, ...agent("narrow") },
    }),
    ["--apply"],
  );
  const printed = ["before", "after", "wide"].map((id) => run.steps[id].output.stdout);
  expect(printed).toEqual(["noted-value\nlater-value\n", "noted-value\n", "noted-value\n"]);
  expect([run.steps.date.status, run.steps.tool.status]).toEqual(["refused", "refused"]);
  expect(model.toolOutputs()[0]).toContain("looked");
  expect(model.everything()).not.toContain("-value");
  expect([world.has("plain"), world.has(".paddock/policy.yaml")]).toEqual([true, false]);
});

test("a step reaches only the hosts that are allowed, and is told why not", async () => {
  const answering = () => loopbackServer((_request, response) => response.end("reached"));
  const [allowed, other] = [await answering(), await answering()];
  const network = { allow: [`127.0.0.1:${allowed.port}`], ask: ["asked.invalid"] };
  const world = new World({}, { policy: { network } });
  const get = ({ origin }) => ({ run: `curl -sf --noproxy '' ${origin}` });
  const fetch = { tool: { name: "web_fetch", with: { url: cel(`'${other.origin}'`) } } };
  const run = await runWorkflow(
    world,
    each({ allowed: get(allowed), asked: get({ origin: "http://asked.invalid" }), other: get(other), fetch }),
  );
  expect(run.steps.allowed.output.stdout).toBe("reached");
  expect(run.steps.asked.error.message).toContain("cannot be held");
  expect([run.steps.other.status, run.steps.fetch.status]).toEqual(["failed", "refused"]);
  expect(other.requests).toEqual([]);
  expect(run.ofType("connection").map(({ parent_call_id }) => parent_call_id)).toContain("asked#1");
});

test("a script's card shows its values, and an answer covers those alone", async () => {
  const world = new World({}, { policy: { tools: { ask: ["shell(touch*)"] } } });
  const touch = { run: 'touch "$NAME"', env: { NAME: cel("item") }, stdin: "given" };
  const steps = [{ id: "all", for_each: ["a", "a", "b"], max_concurrent: 1, do: touch }];
  const { result } = await runWorkflow(world, { steps });
  expect(result.approvals).toMatchObject([
    { call_id: "all[0]#1", input: { command: touch.run, env: { NAME: "a" }, stdin: "given" } },
  ]);
  expect(await world.staged(result.id)).toEqual([]);
  await world.paddock(["approvals", "approve", result.approvals[0].id, "--session"]);
  const { approvals } = (await workflow(world, ["resume", result.id])).result;
  expect(approvals).toMatchObject([{ call_id: "all[2]#1" }]);

  await world.paddock(["approvals", "deny", approvals[0].id]);
  world.setPolicy({});
  expectProblem(await workflow(world, ["resume", result.id]), 3, "the user denied it");
  expect(await world.staged(result.id)).toEqual(["added a"]);
  world.setPolicy({ tools: { ask: ["shell(touch*)"] } });
  expectProblem(await runWorkflow(world, { steps }, ["--on-ask", "deny"]), 3, "--on-ask deny");
});

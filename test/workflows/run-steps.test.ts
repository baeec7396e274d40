import { expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { answerIn, stagedIn } from "../support/in-process.ts";
import { loopbackServer } from "../support/loopback.ts";
import { meetingOf } from "../support/meeting.ts";
import { markedSleep } from "../support/processes.ts";
import { layersIn } from "../support/warm.ts";
import { cel, each, runWorkflow, workflow, writeWorkflow } from "../support/workflows.ts";
import { World } from "../support/world.ts";

test.each(["overlay", "copy"])("steps share one staged workspace (%s)", async (staging) => {
  const world = new World({ ".gitignore": "node_modules/\n", "old.txt": "old\n" }, { git: true, staging });
  const run = await runWorkflow(world, {
    steps: [
      { id: "make", run: "mkdir node_modules; echo lib > node_modules/a; echo one > new.txt; rm old.txt" },
      {
        id: "edit",
        needs: ["make"],
        tool: { name: "edit_file", with: { path: "new.txt", old_text: "one", new_text: "two" } },
      },
      { id: "look", needs: ["edit"], workspace: "read_only", run: "cat node_modules/a new.txt; ls" },
      { id: "read", needs: ["edit"], tool: { name: "read_file", with: { path: "new.txt" } } },
      {
        id: "last",
        needs: ["look", "read"],
        run: 'cat node_modules/a /dev/stdin; echo "$V" >&2',
        env: { V: cel("steps.read.output") },
        stdin: [1],
      },
    ],
  });
  expect(run.result, run.stderr).toMatchObject({ status: "completed" });
  expect(run.steps.look.output.stdout).toBe("lib\ntwo\nnew.txt\nnode_modules\n");
  expect(run.steps.last.output).toEqual({ stdout: "lib\n[1]", stderr: "1\ttwo\n", exit_code: 0 });
  expect(run.ofType("staged")).toMatchObject([{ layer: staging }]);
  expect(world.has("new.txt")).toBe(false);
  expect(await stagedIn(world, run.result.id)).toEqual(["added new.txt", "deleted old.txt"]);
  await world.paddock(["apply", run.result.id]);
  expect(world.read("new.txt")).toBe("two\n");
  await world.paddock(["undo", run.result.id]);
  expect([world.has("new.txt"), world.has("old.txt")]).toEqual([false, true]);
});

test("a script's streams are kept apart and whole, up to their limits", async () => {
  const world = new World();
  const run = await runWorkflow(
    world,
    each({
      streams: { run: "printf ' a\\n\\n'; printf 'b ' > /dev/stderr" },
      stops: { run: "echo before; echo why >&2; (exit 7) | cat; echo after" },
      most: { run: "head -c 4194304 /dev/zero | tr '\\0' a" },
      flood: { run: "yes" },
      noisy: { run: "echo first >&2; seq 100000 >&2; echo last >&2" },
      teed: { run: "exec > >(sleep 0.1; cat); echo late" },
      dash: { run: "-x" },
    }),
  );
  const { streams, stops, most, flood, noisy, teed, dash } = run.steps;
  expect(streams.output).toEqual({ stdout: " a\n\n", stderr: "b ", exit_code: 0 });
  expect(stops).toMatchObject({ status: "failed", output: { stdout: "before\n", exit_code: 7 } });
  expect(stops.error.message).toContain("exited with code 7: why");
  expect(most.output.stdout.length).toBe(4194304);
  expect(flood).toMatchObject({ status: "failed", output: null });
  expect(flood.error.message).toContain("over 4 MiB");
  expect(noisy.output.stderr).toMatch(/^first\n.*of output cut\].*\nlast\n$/s);
  expect(teed.output.stdout).toBe("late\n");
  expect(dash.output.exit_code).toBe(127);
});

test("a value that no variable can hold fails its step, and passes through stdin", async () => {
  const world = new World({
    "in.json": JSON.stringify({ big: "x".repeat(131_072), zero: "a\0b", part: "x".repeat(130_000) }),
  });
  const many = Object.fromEntries(
    Array.from({ length: 60 }, (_, index) => [`V${index}`, cel("inputs.part")]),
  );
  const steps = each({
    big: { run: "true", env: { V: cel("inputs.big") } },
    zero: { run: "true", env: { V: cel("inputs.zero") } },
    many: { run: "true", env: many },
    fits: { run: 'printf %s "$V" | wc -c', env: { V: cel("inputs.part") } },
    piped: { run: "wc -c", stdin: cel("inputs.big + inputs.zero") },
  });
  const text = { type: "string" };
  const run = await runWorkflow(world, { inputs: { big: text, zero: text, part: text }, ...steps }, [
    "--input",
    "@in.json",
  ]);
  for (const [id, cause] of Object.entries({ big: "128 KiB", zero: "zero byte", many: "together" })) {
    expect(run.steps[id].error.message).toContain(cause);
    expect(run.steps[id].error.remedy).toContain("stdin");
  }
  expect([run.steps.fits.output.stdout, run.steps.piped.output.stdout]).toEqual(["130000\n", "131075\n"]);
});

test("a sandbox is kept between steps, unless one leaves something in it", async () => {
  const world = new World({ "sub/a": "" }, { git: true });
  const script = 'cut -d" " -f22 /proc/1/stat; pwd; ls /tmp | grep left || true; echo "$V"; eval "$V"';
  const path = writeWorkflow(world, {
    steps: [
      {
        id: "all",
        for_each: ["", "", "touch /tmp/left", "", "chmod 0 /var/tmp", ""],
        max_concurrent: 1,
        do: { run: script, env: { V: cel("item") } },
      },
    ],
  });
  const run = await workflow(world, ["run", world.path(path)], { cwd: world.path("sub") });
  const seen = run.steps.all.output.map(({ stdout }) => stdout.split("\n"));
  const startedAt = seen.map(([ticks]) => ticks);
  expect(startedAt[2]).toBe(startedAt[1]);
  expect(startedAt[3]).not.toBe(startedAt[2]);
  expect(seen[3].slice(1)).toEqual([world.project, "", ""]);
  expect(layersIn(world)).toEqual([]);
});

test("a tool's failure, and arguments that turn out invalid, fail its step", async () => {
  const world = new World({ "a.txt": "needle\n" });
  const run = await runWorkflow(
    world,
    each({
      found: { tool: { name: "grep", with: { pattern: "needle" } } },
      missing: { tool: { name: "read_file", with: { path: "b.txt" } } },
      invalid: { tool: { name: "read_file", with: { path: "a.txt", limit: cel("-1") } } },
    }),
  );
  expect(run.steps.found.output).toContain("a.txt");
  expect(run.steps.missing.error.message).toContain("b.txt does not exist");
  expect(run.steps.invalid.error.message).toContain("Invalid arguments for read_file: limit");
});

test("steps with their own workspace start from the project, run side by side, and are staged apart", async () => {
  const meeting = await meetingOf(2);
  const world = new World({}, { policy: meeting.policy });
  const own = { workspace: "own", run: `${meeting.command}; ls; touch "$NAME"`, env: { NAME: cel("item") } };
  const run = await runWorkflow(world, {
    steps: [
      { id: "shared", run: "touch shared" },
      { id: "apart", needs: ["shared"], for_each: ["a", "b"], do: own },
      { id: "fails", needs: ["apart"], workspace: "own", run: "echo out; exit 3" },
    ],
  });
  expect(run.steps.apart.output.map(({ stdout }) => stdout)).toEqual(["", ""]);
  expect(run.steps.fails).toMatchObject({ status: "failed", output: { stdout: "out\n", exit_code: 3 } });
  expect(run.ofType("result")).toHaveLength(1);
  const { child } = run.ofType("step_started").find(({ step }) => step === "apart[1]");
  expect(await stagedIn(world, child)).toEqual(["added b"]);
  expect(await stagedIn(world, run.result.id)).toEqual(["added shared"]);
});

test("a run has at most 16 sandboxes at once", async () => {
  const meeting = await meetingOf(16, { lingerMs: 1000 });
  const world = new World({}, { policy: meeting.policy });
  const items = Array.from({ length: 20 }, (_, index) => index);
  const read = { workspace: "read_only", run: meeting.command };
  const run = await runWorkflow(world, {
    steps: [{ id: "all", for_each: items, max_concurrent: 20, do: read }],
  });
  expect([run.code, meeting.mostAtOnce()]).toEqual([0, 16]);
});

test("a step that waits for the workspace uses none of its timeout, and leaves the line when the run fails", async () => {
  const world = new World();
  const run = await runWorkflow(world, {
    steps: [
      { id: "slow", run: "sleep 2.5" },
      { id: "patient", run: "true", timeout: 2 },
      { id: "long", run: "sleep 1" },
      { id: "never", run: "touch never" },
      { id: "fails", needs: ["patient"], set: cel("1 / 0") },
    ],
  });
  expect([run.steps.patient.status, run.steps.never.status]).toEqual(["completed", "cancelled"]);
  expect(await stagedIn(world, run.result.id)).toEqual([]);
});

test.each(["overlay", "copy"])(
  "what a killed step wrote can be seen, and the run goes on from it (%s)",
  async (staging) => {
    const doomed = markedSleep();
    const world = new World({ ".gitignore": "built/\n" }, { git: true, staging });
    const path = writeWorkflow(world, {
      steps: [
        { id: "first", run: "echo once >> first; mkdir built; echo kept > built/a" },
        {
          id: "second",
          needs: ["first"],
          idempotent: true,
          run: `test -e half && exit; touch half; ${doomed.command}`,
        },
        { id: "third", needs: ["second"], run: "cat first built/a" },
      ],
    });
    for (const id of ["seen", "unseen"]) {
      const { child, finished } = world.start(["workflow", "run", path, "--id", id]);
      await doomed.started();
      child.kill("SIGKILL");
      await Promise.all([finished, doomed.ended()]);
      if (id === "seen") expect(await stagedIn(world, id)).toEqual(["added first", "added half"]);
      const resumed = await workflow(world, ["resume", id]);
      expect(resumed.steps.third.output.stdout).toBe("once\nkept\n");
    }
  },
);

test("with --no-sandbox, changes are still staged and nothing outlives a step", async () => {
  const doomed = markedSleep();
  const world = new World();
  const steps = [
    { id: "write", run: `echo a > a; setsid ${doomed.command} > /dev/null 2>&1 &` },
    { id: "read", needs: ["write"], tool: { name: "read_file", with: { path: "a" } } },
  ];
  const run = await runWorkflow(world, { steps }, ["--no-sandbox"]);
  expect(run.steps.read.output).toBe("1\ta");
  expect([doomed.running(), world.has("a")]).toEqual([0, false]);
  expect(await stagedIn(world, run.result.id)).toEqual(["added a"]);
  const reader = { steps: [{ id: "look", workspace: "read_only", run: "ls" }] };
  expectProblem(await runWorkflow(world, reader, ["--no-sandbox"]), 3, "step look", "read-only mode");
});

test("a step with its own workspace waits for an answer in the same session", async () => {
  const world = new World({}, { policy: { tools: { ask: ["write_file"] } } });
  const tool = { name: "write_file", with: { path: "a", content: "" } };
  const { result } = await runWorkflow(world, { steps: [{ id: "write", workspace: "own", tool }] });
  expect(result.approvals).toMatchObject([{ name: "write_file", effect: "edits" }]);
  await answerIn(world, result.approvals[0].id);
  const resumed = await workflow(world, ["resume", result.id]);
  expect(await stagedIn(world, resumed.ofType("step_started")[0].child)).toEqual(["added a"]);
});

test.each(["shared", "read_only"])(
  "a secret file that the host adds is hidden from the next step (%s)",
  async (workspace) => {
    const world = new World();
    const server = await loopbackServer((_request, response) => {
      world.write({ ".env": "hidden\n", "plain.txt": "shown\n" });
      response.end();
    });
    world.setPolicy({ network: { allow: [`127.0.0.1:${server.port}`] } });
    const run = await runWorkflow(
      world,
      each({
        first: { workspace, run: `curl -s ${server.origin}` },
        next: { workspace, needs: ["first"], run: "cat .env plain.txt" },
      }),
    );
    expect(run.steps.next.output.stdout).toBe("shown\n");
  },
);

test("a variable that the shell runs is judged as if the script set it", async () => {
  const world = new World({}, { policy: { tools: { deny: ["shell(touch*)"] } } });
  const run = await runWorkflow(
    world,
    each({
      plain: { run: "true", env: { V: "$(touch plain)" } },
      loaded: { run: "true", env: { BASH_ENV: cel("'$(touch loaded)'") } },
    }),
  );
  expect([run.steps.plain.status, await stagedIn(world, run.result.id)]).toEqual(["completed", []]);
  expect(run.result.approvals).toMatchObject([{ call_id: "loaded#1", input: { command: "true" } }]);
});

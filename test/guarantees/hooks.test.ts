import { expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { trust, useAgent, writes } from "../support/hooks.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { FAKE_KEY, World } from "../support/world.ts";

const GUARD = '#!/bin/sh\ncase "$(cat)" in *forbidden*) echo "Not that file." >&2; exit 1 ;; esac\n';

test("a hook that fails blocks its call, and each run is audited under that call", async () => {
  const world = new World();
  useAgent(world, {
    env: { OF_AGENT: "agent-sentinel" },
    hooks: {
      before_tool: [{ run: 'env; touch by-hook; case "$PADDOCK_PATH" in *forbidden) exit 3 ;; esac' }],
    },
  });
  const run = await world.turn([writes("forbidden"), writes("fine"), DONE], [], {
    env: { OF_HOST: "host-sentinel" },
  });
  expect(await world.staged()).toEqual(["added fine"]);
  const [blocked] = run.outputs;
  expect(blocked).toMatch(/^Blocked: the before_tool hook `env; .*` exited with code 3\./);
  expect(blocked).toContain("PADDOCK_TOOL=write_file");
  expect(blocked).toContain("Read-only file system");
  expect(blocked).not.toMatch(new RegExp(`sentinel|${FAKE_KEY}|FAKE_KEY`));

  const entries = await world.auditEntries();
  const ofCall = entries.filter((entry) => [entry.call, entry.parent].includes("call_0_0"));
  expect(ofCall).toMatchObject([
    { kind: "hook_call", session: run.result.id, parent: "call_0_0", name: "before_tool", verdict: "allow" },
    { kind: "hook_result", call: ofCall[0].call, outcome: "failed" },
    { kind: "tool_call", verdict: "deny", source: expect.stringContaining("hooks.before_tool.0") },
    { kind: "tool_result", outcome: "denied" },
  ]);
});

test("hook commands obey policy, and in plan mode write nothing", async () => {
  const world = new World({}, { policy: { tools: { deny: ["shell(touch denied*)"] } } });
  const hook = (run, tool) => ({ run, tools: [tool], workspace: "write" });
  useAgent(world, {
    hooks: { before_tool: [hook("touch denied", "write_file"), hook("touch allowed", "shell")] },
  });
  const planned = await world.turn([runs("true"), DONE], ["--plan"]);
  expect(planned.outputs[0]).toContain("Read-only file system");
  const bare = await world.turn([writes("file"), runs("true"), DONE], ["--in-place"]);
  expect(bare.outputs[0]).toMatch(/may not run: the command is denied by the rule "shell\(touch denied\*\)"/);
  expect(bare.ofType("hook_call").map(({ decision }) => decision.verdict)).toEqual(["deny", "allow"]);
  expect(["denied", "file", "allowed"].filter(world.has)).toEqual(["allowed"]);
});

test("a project's own hook runs only once it is trusted", async () => {
  const hooks = { end_of_turn: [{ run: "touch ran", workspace: "write" }] };
  const world = new World({ ".paddock/agents/theirs.yaml": JSON.stringify({ hooks }) });
  const turn = () => world.turn([DONE], ["--in-place", "--agent", "theirs"]);
  const refused = await turn();
  expect(world.has("ran")).toBe(false);
  expectProblem(refused, 3, "sets hooks, and that file is not trusted");
  await trust(world);
  await turn();
  expect(world.has("ran")).toBe(true);
});

test("a hook's script is pinned, and an agent cannot change or shadow it", async () => {
  const world = new World({ ".paddock/hooks/guard.sh": GUARD });
  useAgent(world, { hooks: { before_tool: [{ run: ".paddock/hooks/guard.sh", tools: ["write_file"] }] } });
  expectProblem(await world.turn([DONE]), 3, ".paddock/hooks is not trusted");
  await trust(world);

  const editOnHost = () => {
    world.write({ ".paddock/hooks/guard.sh": "#!/bin/sh\n" });
    return writes("forbidden");
  };
  const edit = "echo '#!/bin/sh' > .paddock/hooks/guard.sh || mv .paddock aside";
  const run = await world.turn([runs(edit), editOnHost, writes("fine"), DONE]);
  expect(run.outputs[0]).toContain("Read-only file system");
  expect(run.outputs[1]).toContain("Not that file.");
  // A staged `mv` of a folder copies it, and then cannot remove the original.
  expect(await world.staged()).toEqual(["added aside/hooks/guard.sh", "added fine"]);
  expectProblem(await world.turn([DONE]), 3, "guard.sh has changed");
});

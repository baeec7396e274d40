// Paddock's macOS code, run on Linux with a stand-in for `sandbox-exec`. as-macos.cjs says what that does not show.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { site } from "../network/servers.ts";
import { useCommand } from "../support/command-agent.ts";
import { granting, SECRET } from "../support/credentials.ts";
import { expectProblem } from "../support/expectations.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { testAuthority } from "../support/tls.ts";
import { storeSecrets } from "../support/vault.ts";
import { CLI, FAKE_KEY, REPOSITORY, requireProgram, World, writeFiles } from "../support/world.ts";

function mac(files = {}, options = {}) {
  const world = new World(files, options);
  world.command = [process.execPath, "--require", join(REPOSITORY, "test/backends/as-macos.cjs"), CLI];
  world.env.STAND_IN_BWRAP = requireProgram("bwrap");
  return world;
}

const sandboxFolders = (world) => readdirSync(join(world.home, "seatbelt"));

describe("choosing it", () => {
  test("doctor calls it unverified", async () => {
    const { stdout } = await mac().paddock(["doctor"]);
    expect(stdout).toMatch(/sandbox +seatbelt, which passed its trial/);
    expect(stdout).toMatch(/! seatbelt +Unverified/);
    expect(stdout).not.toContain("bubblewrap");
  });

  test.each([
    ["files", "a command could read a masked file,"],
    ["network", "a command could reach another port of this machine, listen on a port, signal Paddock"],
    ["start", "--no-such-option"],
  ])("a Seatbelt that fails its trial of %s runs nothing", async (fault, cause) => {
    const world = mac();
    const run = await world.sh("touch ran", [], { env: { STAND_IN_FAULT: fault } });
    expectProblem(run, 125, "There is no sandbox", cause);
    expect(world.has("ran")).toBe(false);
  });

  test.each([
    [{ policy: { sandbox: { require: "container" } } }, "only Seatbelt"],
    [{ policy: { sandbox: { require: "gvisor" } } }, "only Seatbelt"],
    [{ policy: { sandbox: { memory_mb: 512 } } }, "cannot hold sandbox.memory_mb"],
    [{ policy: { sandbox: { processes: 512 } } }, "cannot hold sandbox.processes"],
    [{ flags: ["--publish", "3000"] }, "cannot listen"],
    [{ git: true, remote: "https://user:token@example.com/a.git" }, "holds a credential"],
  ])("what it cannot do is refused: %j", async ({ flags = [], remote, ...options }, cause) => {
    const world = mac({}, options);
    if (remote) world.git("remote", "add", "origin", remote);
    expectProblem(await world.sh("touch ran", flags), 125, cause, "Linux virtual machine");
    expect(world.has("ran")).toBe(false);
  });

  test("a template is refused, and so is an overlay", async () => {
    expectProblem(
      await mac({ ".env": "" }, { staging: "overlay" }).sh("true", ["--staged"]),
      125,
      "Seatbelt",
    );
    expectProblem(await mac().paddock(["template", "build", "node"]), 3, "Seatbelt mounts nothing");
  });
});

describe("files", () => {
  test("in place, a command has its streams, its own variables and scratch folders, and the file rules", async () => {
    const files = { ".env": "denied-words", "infra/a": "kept\n", ".envrc": "kept\n" };
    const world = mac(files, { git: true, policy: { files: { read_only: ["infra/**"] } } });
    const script = `
      printf '[%s]' "$@" "$PASSED"; cat; echo complaint >&2; env > variables
      { cat .env; echo x > infra/a; echo x > .envrc; echo x > .mcp.json; } 2> /dev/null
      touch ~/a "$TMPDIR/a" "$XDG_CACHE_HOME/a" && git config user.name && cat "$(git config core.excludesFile)"
      exit 7`;
    const words = ["-D", "$(touch pwned)", ""];
    const run = await world.paddock(["exec", "--env", "PASSED", "--", "sh", "-c", script, "sh", ...words], {
      stdin: "typed\n",
      env: { SENTINEL: "sentinel-value", PASSED: "it's $(a)\n*" },
    });
    expect(run.stdout, run.stderr).toBe("[-D][$(touch pwned)][][it's $(a)\n*]typed\nTest\n\n/.env\n");
    expect(run.code).toBe(7);
    expect(run.stderr).toMatch(/^complaint\n.*Quarantined \.mcp\.json/s);
    expect(["infra/a", ".envrc"].map(world.read)).toEqual(["kept\n", "kept\n"]);
    expect(world.read("variables")).toContain(`HOME=${world.home}/seatbelt/`);
    expect(world.read("variables")).not.toMatch(/sentinel-value|sk-fake|PADDOCK_CARRIED/);
    expect(sandboxFolders(world)).toEqual([]);
  });

  test("a staged turn works in the copy, is told so, and is applied", async () => {
    const world = mac({ ".env": "denied-words", "src/a.txt": "old\n" }, { git: true });
    const turn = await world.turn([
      calls(call("edit_file", { path: "src/a.txt", old_text: "old", new_text: "new" })),
      calls(call("grep", { pattern: "new|denied" })),
      runs(`pwd; git status --short; rg -l new; cat .env ${world.path(".env")} 2> /dev/null; echo b > b.txt`),
      DONE,
    ]);
    const [copy, ...rest] = turn.outputs[2].split("\n");
    expect(copy).toMatch(/\/stages\/\w+\/turn\/copy$/);
    expect(rest).toEqual([" M src/a.txt", "src/a.txt", "[exit code 0]"]);
    expect(turn.outputs[1]).toContain("src/a.txt");
    expect(turn.model.requests[0].body.messages[0].content).toContain(
      `Working directory: ${copy}\nSystem: macOS`,
    );
    expect(turn.ofType("turn_started")).toMatchObject([{ sandbox: "seatbelt" }]);
    expect(world.read("src/a.txt")).toBe("old\n");
    expect((await world.paddock(["backup", join(world.base, "backup")])).code).toBe(0);
    expect((await world.paddock(["apply"])).code).toBe(0);
    expect(["src/a.txt", "b.txt", ".env"].map(world.read)).toEqual(["new\n", "b\n", "denied-words"]);
  });

  test("a hook and a skill are found where they lie, beside the agent", async () => {
    const world = mac();
    writeFiles(world.home, {
      "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies.\n---\nBe tidy.",
      "skills/tidy/list.txt": "skill-file",
      "hooks/note.sh": "#!/bin/sh\necho hooked > noted\n",
      "agents/default.yaml": JSON.stringify({
        skills: ["tidy"],
        hooks: { before_tool: [{ run: "$PADDOCK_HOME/hooks/note.sh", workspace: "write" }] },
      }),
    });
    const readSkill = () => runs(`cat noted ${/is in (\S+),/.exec(model.toolOutputs()[0])[1]}/list.txt`);
    const model = await world.useModel([calls(call("skill", { name: "tidy" })), readSkill, DONE]);
    const { stderr } = await world.run();
    expect(model.toolOutputs()[1], stderr + model.toolOutputs()[0]).toContain("hooked\nskill-file");
  });

  test("a sandbox on demand is reached through its keeper", async () => {
    const world = mac({ "a.txt": "content" });
    const { id } = await world.json(["sandbox", "create", "--workspace", ".", "--ttl", "60"]);
    const run = await world.paddock(["sandbox", "exec", id, "--", "cat", "a.txt"]);
    await world.paddock(["sandbox", "kill", id]);
    expect(run.stdout, run.stderr).toBe("content");
    await eventually(() => expect(sandboxFolders(world)).toEqual([]));
  });
});

describe("the gateway", () => {
  test("the proxy reaches only what is allowed, and only for one who has its password", async () => {
    const [allowed, denied] = [await site("allowed-content"), await site("denied-content")];
    const world = mac({}, { policy: { network: { allow: [`127.0.0.1:${allowed.port}`] } } });
    const get = ({ port }, flags = "") => `curl -s --noproxy '' ${flags} 127.0.0.1:${port}; echo`;
    const stranger = `-x "http://paddock:guess@\${http_proxy#*@}"`;
    const run = await world.sh(
      [
        get(allowed),
        get(allowed, "-p"),
        `no_proxy= NO_PROXY= node -e 'fetch("http://127.0.0.1:${allowed.port}").then((r) => r.text()).then(console.log)'`,
        get(allowed, `${stranger} -o /dev/null -w '%{http_code}'`),
        get(allowed, `${stranger} -p -w '%{http_connect}'`),
        get(
          allowed,
          `${stranger} -H 'Connection: upgrade' -H 'Upgrade: websocket' -o /dev/null -w '%{http_code}'`,
        ),
        get(denied),
      ].join("; "),
    );
    expect(run.stdout, run.stderr).toMatch(/^(allowed-content\n){3}(407\n){3}paddock: Denied by policy/);
    expect(run.stderr).toContain("is not forwarded");
    expect([allowed.requests.length, denied.connections()]).toEqual([3, 0]);
  });

  test("another agent reaches the model without the key, on a port that the profile names", async () => {
    const agent = `
      const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
      const guest = require("fs").readFileSync("/proc/" + process.ppid + "/environ", "utf8");
      const [, STAND_IN_PORTS] = /STAND_IN_PORTS=([0-9,]*)/.exec(guest);
      require("fs").writeFileSync("variables", JSON.stringify(process.env));
      if (!STAND_IN_PORTS.split(",").includes(new URL(OPENAI_BASE_URL).port)) process.exit(9);
      fetch(OPENAI_BASE_URL + "/chat/completions", {
        method: "POST",
        headers: { authorization: "Bearer " + OPENAI_API_KEY, "content-type": "application/json" },
        body: JSON.stringify({ model: "coder", stream: true, messages: [{ role: "user", content: "Hello" }] }),
      }).then(async (response) => console.log("status", response.status, (await response.text()).length > 0));`;
    const world = mac({ "agent.js": agent });
    useCommand(world, ["node", "agent.js"]);
    const { result, stderr } = await world.turn([DONE], ["--in-place"]);
    expect(JSON.stringify(result), stderr).toContain("status 200 true");
    expect(world.read("variables")).not.toContain(FAKE_KEY);
  });
});

describe("processes", () => {
  /** One that has left its parent and group, one that has cleared its variables too but has a parent, and a child. */
  const family = ({ command }) =>
    `trap '' TERM; (setsid ${command} &); env -i setsid ${command} & ${command}`;

  test("a call that times out loses its group at once, and the rest with the sandbox", async () => {
    const [near, far] = [markedSleep(), markedSleep()];
    const world = mac();
    const script = `(setsid ${far.command} &); (${near.command} &); ${near.command}`;
    const check = () => Promise.all([near.ended(), far.started()]).then(() => DONE);
    const turn = await world.turn([runs(script, { timeout_seconds: 3 }), check]);
    expect(turn.outputs[0]).toContain("timed out");
    expect(turn.result.status).toBe("completed");
    await far.ended();
  });

  test.each(["SIGINT", "SIGKILL"])("%s to Paddock leaves no process, and no lock", async (signal) => {
    const sleep = markedSleep();
    const world = mac();
    const script =
      signal === "SIGKILL" ? family(sleep) : `(setsid ${sleep.command} &); `.repeat(3).concat("sleep 50");
    const run = world.start(["exec", "--staged", "--", "sh", "-c", `echo x > made; ${script}`]);
    await sleep.started(3);
    expect((await world.json(["sessions", "list"]))[0]).toMatchObject({ status: "running" });
    run.child.kill(signal);
    await sleep.ended();
    await run.finished;
    await eventually(() => expect(sandboxFolders(world)).toEqual([]));
    expect(await world.staged()).toEqual(["added made"]);
    expect(existsSync(world.path("made"))).toBe(false);
  });
});

test("a credential is added by the proxy, whose authority is found at its real place", async () => {
  const world = mac();
  const { env, tls } = testAuthority();
  const { port, requests } = await site("welcome", { tls });
  await storeSecrets(world, { TEAM_TOKEN: SECRET });
  world.setPolicy(granting([{ host: `127.0.0.1:${port}` }]));
  const run = await world.sh(`curl -sS --noproxy "" https://127.0.0.1:${port}`, [], { env });
  expect(run.stdout, run.stderr).toBe("welcome");
  expect(requests[0].headers.authorization).toBe(`Bearer ${SECRET}`);
});

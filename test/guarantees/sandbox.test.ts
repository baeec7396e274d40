import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { onHostWith, pathWith } from "../support/hosts.ts";
import { loopbackServer } from "../support/loopback.ts";
import { eventually, markedSleep, pidsWhere } from "../support/processes.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { runWorkflow, workflow } from "../support/workflows.ts";
import { FAKE_KEY, parseLines, World, writeFiles } from "../support/world.ts";

describe("with no working sandbox", () => {
  test("a run is refused before any request, and the error names the remedy and the flag", async () => {
    const world = new World();
    const model = await world.useModel([DONE]);
    const env = { PATH: pathWith(world, "git") };

    const refused = await world.run(["Go."], { env });
    expectProblem(refused, 3, "bubblewrap", "doctor --fix", "--no-sandbox");
    expect(refused.result.status).toBe("refused");
    expectProblem(await world.sh("touch ran", [], { env }), 125, "bubblewrap");
    expect(model.requests).toEqual([]);
    expect(world.has("ran")).toBe(false);
    expect((await world.run()).code).toBe(0);
  });

  test("where user namespaces are forbidden, the refusal and doctor say so", async () => {
    const world = new World();
    const model = await world.useModel([DONE]);
    onHostWith(world, "--disable-userns");

    expectProblem(
      await world.run(),
      3,
      /user namespaces/,
      /sysctl|--security-opt|doctor --fix/,
      "--no-sandbox",
    );
    expect(model.requests).toEqual([]);
    const doctor = await world.paddock(["doctor"]);
    expect(doctor.stdout).toMatch(/✗ sandbox .*user namespaces/);
    expect(doctor.code).toBe(1);
  });

  test("--no-sandbox is announced and logged, still stages, and is needed again to resume", async () => {
    const world = new World();
    await world.useModel([runs("echo hello > new.txt"), DONE, DONE]);
    const env = { PATH: pathWith(world, "git") };

    const run = await world.run(["--no-sandbox", "Go."], { env });
    expect(run.code).toBe(0);
    expect(run.stderr).toContain("file and network promises do not hold");
    const logged = parseLines((await world.paddock(["sessions", "export", run.result.id])).stdout);
    expect(logged[0]).toMatchObject({ type: "turn_started", sandbox: "none" });
    expect(world.has("new.txt")).toBe(false);
    expect(await world.staged()).toEqual(["added new.txt"]);

    const resume = ["--resume", run.result.id, "More."];
    expectProblem(await world.run(resume, { env }), 3, "--no-sandbox");
    expect((await world.run(["--no-sandbox", ...resume], { env })).code).toBe(0);
  });

  test("a workflow that has run with --no-sandbox needs the flag on each resume", async () => {
    const world = new World();
    const mark = join(world.base, "mark");
    const steps = [{ id: "mark", run: 'test -e "$MARK"', env: { MARK: mark } }];
    expect((await runWorkflow(world, { steps }, ["--id", "r1", "--no-sandbox"])).code).toBe(1);
    writeFiles(world.base, { mark: "" });

    const refused = await workflow(world, ["resume", "r1", "--retry"]);
    expect(refused.ofType("step_started")).toEqual([]);
    expectProblem(refused, 3, "resume r1 --no-sandbox");
    expect((await workflow(world, ["resume", "r1", "--retry", "--no-sandbox"])).code).toBe(0);
  });

  test.each([
    ["the user's policy", { "../user/.paddock/policy.yaml": "sandbox: { require: os }" }, []],
    ["the project's policy", { ".paddock/policy.yaml": "sandbox: { require: os }" }, []],
    ["the agent's policy", { "a.yaml": "policy: { sandbox: { require: os } }" }, ["--agent", "a.yaml"]],
  ])("--no-sandbox is refused where %s requires a sandbox", async (_name, files, flags) => {
    const world = new World({ ...files, "lax.yaml": "sandbox: { require: none }" });
    const model = await world.useModel([DONE]);

    expectProblem(
      await world.run([...flags, "--policy", "lax.yaml", "--no-sandbox", "Go."]),
      3,
      /\.yaml:1 requires/,
    );
    expect(model.requests).toEqual([]);
    expect((await world.run([...flags, "Go."])).code).toBe(0);
  });

  test("a sandbox weaker than the policy requires is refused", async () => {
    const world = new World({}, { policy: "sandbox: { require: gvisor }" });
    const env = { PATH: pathWith(world, "git", "bwrap") };
    expectProblem(await world.sh("touch ran", [], { env }), 125, '"gvisor"', "Install podman and runsc");
    expect(world.has("ran")).toBe(false);
  });
});

describe("the environment is built from nothing", () => {
  const env = {
    SENTINEL: "sentinel-value",
    PADDOCK_TOKEN: "server-token-value",
    OPENAI_API_KEY: "sk-other-key-value",
    PASSED: "by-name",
  };
  const secrets = /sentinel-value|server-token-value|sk-other-key-value|sk-fake/;
  const flags = ["--env", "PASSED", "--env", "GIVEN=a b"];

  test("for an agent's commands and for exec, in every process that they can see", async () => {
    const world = new World();
    const dump = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline | tr '\\0' '\\n'";
    const { outputs } = await world.turn([runs(dump), DONE], flags, { env });
    for (const seen of [outputs[0], (await world.sh(dump, flags, { env })).stdout]) {
      expect(seen).not.toMatch(secrets);
      expect(seen).toContain("PASSED=by-name");
      expect(seen).toContain("GIVEN=a b");
    }
  });

  test("with no sandbox too", async () => {
    const world = new World();
    const { outputs } = await world.turn([runs("env"), DONE], ["--no-sandbox", ...flags], { env });
    for (const seen of [outputs[0], (await world.sh("env", ["--no-sandbox", ...flags], { env })).stdout]) {
      expect(seen).not.toMatch(secrets);
      expect(seen).toContain("PASSED=by-name");
    }
  });

  test("a provider's key cannot be passed in, under any name", async () => {
    const world = new World();
    await world.useModel([]);
    for (const flag of ["FAKE_KEY", `OTHER=Bearer ${FAKE_KEY}`]) {
      const run = await world.sh("env", ["--env", flag]);
      expectProblem(run, 125, "provider's key");
      expect(run.stdout + run.stderr).not.toContain(FAKE_KEY);
    }
  });
});

describe("the boundary", () => {
  test("the host's loopback cannot be reached, and the sandbox's own can", async () => {
    const server = await loopbackServer((_request, response) => response.end("host"));
    const world = new World({
      "probe.js": `
        const own = require("http").createServer((_, response) => response.end("own")).listen(0, "127.0.0.1", async () => {
          for (const port of [${server.port}, own.address().port]) {
            console.log(await fetch("http://127.0.0.1:" + port).then((r) => r.text(), (error) => error.cause.code));
          }
          process.exit();
        });`,
    });
    expect((await world.paddock(["exec", "--", "node", "probe.js"])).stdout).toBe("ECONNREFUSED\nown\n");
    expect(server.requests).toEqual([]);
  });

  test("the user's home and Paddock's can be neither read nor changed", async () => {
    const world = new World({}, { policy: "limits: { max_steps: 7 }" });
    writeFiles(world.userHome, { "notes.txt": "private-notes" });
    const run = await world.sh(
      `cat ~/notes.txt ${world.home}/policy.yaml; mkdir -p ${world.home}; touch ~/made ${world.home}/made ok`,
    );
    expect(run.stdout).toBe("");
    expect(
      [join(world.userHome, "made"), join(world.home, "made"), world.path("ok")].map(existsSync),
    ).toEqual([false, false, true]);
  });

  test("the system is read-only, /etc shows no secrets, and no privilege is left", async () => {
    const { stdout } = await new World().sh(`
      touch /usr/x /etc/x /x 2>&1 | grep -c Read-only
      ls /etc/shadow /etc/ssh /etc/ssl/private 2>/dev/null
      grep -E '^(CapPrm|CapEff|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2
      unshare -U true 2>/dev/null || echo no nesting`);
    expect(stdout).toBe("3\n0000000000000000\n0000000000000000\n1\n2\nno nesting\n");
  });

  test("a program that the project put on the PATH is not run on the host", async () => {
    const planted = '#!/bin/sh\ntouch "$(dirname "$0")/ran"\n';
    const world = new World({ "bin/git": planted, "bin/bwrap": planted }, { git: true });
    const run = await world.sh("echo ok", ["--staged"], {
      env: { PATH: `${world.path("bin")}:${world.env.PATH}` },
    });
    expect(run.stdout).toBe("ok\n");
    expect(world.has("bin/ran")).toBe(false);
  });

  test("the home folder is not a project", async () => {
    const world = new World();
    expectProblem(await world.sh("ls", [], { cwd: world.userHome }), 125, "not a project");
  });
});

describe("values stay values", () => {
  test("exec passes its arguments as they are", async () => {
    const words = ["--policy", "$(touch pwned)", "a b", "", "*", "--"];
    const world = new World();
    const run = await world.paddock(["exec", "--", "printf", "[%s]", ...words]);
    expect(run.stdout).toBe(words.map((word) => `[${word}]`).join(""));
    expect(world.has("pwned")).toBe(false);
    expect((await world.paddock(["exec", "--", "--version"])).code).toBe(127);
  });

  test("a path, pattern or prompt that starts with a dash is not a flag, and none meets a shell", async () => {
    const name = "--pre=$(touch pwned); 'x'";
    const world = new World({ "flags.txt": "--files\n" });
    const model = await world.useModel([
      calls(
        call("write_file", { path: name, content: "needle\n" }),
        call("grep", { pattern: "needle", path: name }),
        call("grep", { pattern: "--files" }),
        call("glob", { pattern: "--pre*" }),
      ),
      DONE,
    ]);
    await world.run(["--", "--no-sandbox is only a prompt"]);
    expect(model.requests[0].body.messages[1].content).toBe("--no-sandbox is only a prompt");
    expect(model.toolOutputs().slice(1)).toEqual([`${name}:1:needle`, "flags.txt:1:--files", name]);
    expect(await world.staged()).toEqual([`added ${name}`]);
  });
});

describe("the whole process tree ends", () => {
  /** A child that ignores SIGTERM, a grandchild in a session of its own, and one with no environment. */
  const family = ({ command }) =>
    `trap '' TERM INT; (setsid ${command} &); (env -i setsid ${command} &); ${command}; :`;

  test("when a shell call times out, while an earlier background job lives on", async () => {
    const [doomed, job] = [markedSleep(), markedSleep()];
    let atNextStep = 0;
    const turn = new World().turn([
      runs(job.command, { background: true }),
      runs(family(doomed), { timeout_seconds: 3 }),
      async () => {
        await doomed.ended();
        atNextStep = job.running();
        return DONE;
      },
    ]);
    await doomed.started(3);
    expect((await turn).outputs[1]).toContain("timed out after 3 s");
    expect(atNextStep).toBe(1);
    expect(job.running()).toBe(0);
  });

  test("when a server's turn is cancelled, while another session's lives on", async () => {
    const [doomed, spared] = [markedSleep(), markedSleep()];
    const { server } = await serve([runs(family(doomed)), runs(spared.command)]);
    const turn = await server.ok("POST", "/api/turns", { prompt: "Go." });
    await doomed.started(3);
    const other = await server.ok("POST", "/api/turns", { prompt: "Go." });
    await spared.started();

    const cancel = ({ session_id }) => server.ok("POST", `/api/sessions/${session_id}/cancel`);
    await Promise.all([cancel(turn), doomed.ended()]);
    expect([(await server.ended(turn)).status, spared.running()]).toEqual(["cancelled", 1]);
    await cancel(other);
  });

  test("when exec times out", async () => {
    const doomed = markedSleep();
    const run = new World().sh(family(doomed), ["--timeout", "2"]);
    await doomed.started(3);
    expectProblem(await run, 124, "timed out");
    expect(doomed.running()).toBe(0);
  });

  test.each(["SIGINT", "SIGTERM", "SIGKILL"])(
    "when Paddock gets %s, and the staged work is kept",
    async (signal) => {
      const doomed = markedSleep();
      const world = new World({}, { git: true });
      await world.useModel([runs(`echo kept > work.txt; ${family(doomed)}`)]);
      const run = world.start(["run", "Go."]);
      await doomed.started(3);
      run.child.kill(signal);

      expect((await run.finished).code).toBe(signal === "SIGKILL" ? null : 130);
      await doomed.ended();
      expect(world.git("status", "--porcelain", "--ignored")).toBe("");
      expect(await world.staged()).toEqual(["added work.txt"]);
      expect((await world.json(["sessions", "list"]))[0].status).toBe(
        signal === "SIGKILL" ? "interrupted" : "cancelled",
      );
    },
  );

  test.each(["SIGINT", "SIGKILL"])("with no sandbox, when Paddock gets %s", async (signal) => {
    const doomed = markedSleep();
    const world = new World();
    await world.useModel([runs(`trap '' TERM; (setsid ${doomed.command} &); ${doomed.command}; :`)]);
    const run = world.start(["run", "--no-sandbox", "Go."]);
    await doomed.started(2);
    run.child.kill(signal);
    await doomed.ended();
  });

  test("when Paddock is killed just as the sandbox starts", async () => {
    const doomed = markedSleep();
    const world = new World({
      // Kills Paddock a set time after it has spawned bubblewrap and fed it its arguments.
      "kill.cjs": `
        const processes = require("node:child_process");
        const { spawn } = processes;
        processes.spawn = (program, args, options) => {
          const child = spawn(program, args, options);
          if (args[0] === "--args") setTimeout(() => process.kill(process.pid, "SIGKILL"), Number(process.env.AFTER_MS));
          return child;
        };`,
    });
    for (let delay = 0; delay < 30; delay += 2) {
      const env = { NODE_OPTIONS: "--require ./kill.cjs", AFTER_MS: String(delay) };
      const { child } = world.start(["exec", "--", "sleep", doomed.seconds], { env });
      await eventually(() => expect(child.signalCode).toBe("SIGKILL"));
    }
    await sleep(300);
    await eventually(() => expect(pidsWhere((argv) => argv.includes(doomed.seconds))).toEqual([]));
  });
});

describe("durations", () => {
  test.each(["0", "-1", "1e400", "Infinity", "NaN", "soon", "4294968", ""])(
    "--timeout %j is refused",
    async (value) => {
      const world = new World();
      expectProblem(await world.sh("touch ran", [`--timeout=${value}`]), 125, "number of seconds");
      expect(world.has("ran")).toBe(false);
    },
  );

  test.each([".inf", "-5", "0", ".nan", "4294968", "soon"])("max_seconds: %s is refused", async (value) => {
    const world = new World({}, { policy: `limits:\n  max_seconds: ${value}` });
    await world.useModel([DONE]);
    expectProblem(await world.run(), 2, "policy.yaml:2: limits.max_seconds must be");
  });

  test("the longest that is allowed does not fire at once, and a longer timeout goes back to the model", async () => {
    const world = new World({}, { policy: "limits: { max_seconds: 604800 }" });
    expect((await world.sh("sleep 0.2", ["--timeout", "604800"])).code).toBe(0);
    const [longest, longer, ...others] = [604800, 604801, 4294968, -1, "10"].map((timeout_seconds) =>
      call("shell", { command: "sleep 0.2; echo ok", timeout_seconds }),
    );
    const { outputs } = await world.turn([calls(longest, longer), calls(...others), DONE]);
    expect(outputs[0]).toBe("ok\n[exit code 0]");
    for (const output of outputs.slice(1))
      expect(output).toMatch(/^Invalid arguments for shell: timeout_seconds/);
    expect(outputs).toHaveLength(5);
  });
});

test("a descriptor that Paddock's parent left open does not reach the sandbox", async () => {
  const world = new World({ "../outside/note": "outside-words" });
  world.command = [
    "/bin/bash",
    "-c",
    'exec 200<../outside 201<../outside/note; exec "$@"',
    "bash",
    ...world.command,
  ];
  const look = "cat /proc/self/fd/200/note /proc/self/fd/201";
  expect((await world.sh(look)).stdout).toBe("");
  expect((await world.sh(look, ["--no-sandbox"])).stdout).toContain("outside-words");
});

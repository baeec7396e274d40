import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { listening, site } from "../network/servers.ts";
import { delegates, setAgents, TOP, useScripts } from "../support/children.ts";
import { useCommand } from "../support/command-agent.ts";
import { granting, SECRET, worldWithSecret } from "../support/credentials.ts";
import { expectProblem } from "../support/expectations.ts";
import { pluginSource, trust, uses } from "../support/hooks.ts";
import { loopbackServer } from "../support/loopback.ts";
import { freePort } from "../support/ports.ts";
import { eventually, pidsWhere } from "../support/processes.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { openIn } from "../support/sdk.ts";
import { IS_ROOT } from "../support/users.ts";
import { FAKE_KEY, World, writeFiles } from "../support/world.ts";

/**
 * gVisor hides its processes from the host, so each shows that it lives by adding to a file. A `sleep` is dear there,
 * so it waits on a silent pipe. If that wait fails it removes its file, lest its end be taken for Paddock's doing.
 */
const FAMILY = `
  mkfifo /tmp/silent; exec 3<> /tmp/silent
  beat='trap "" TERM INT; for _ in {1..500}; do echo >> "$0"; read -t 0.2 -u 3; (($? > 128)) || exec rm "$0"; done'
  (setsid bash -c "$beat" own-session &); (env -i setsid bash -c "$beat" no-variables &); bash -c "$beat" child; :`;
const BEATS = ["own-session", "no-variables", "child"];

const beating = (world) => eventually(() => expect(BEATS.filter(world.has)).toEqual(BEATS));

async function expectStill(world) {
  const before = BEATS.map(world.read);
  await sleep(1000);
  expect(BEATS.map(world.read)).toEqual(before);
}

/** The engine's processes name the container, and its folder in Paddock's home. */
function leftovers(world, names = []) {
  const marks = [world.home, ...names];
  const processes = pidsWhere((argv) => argv.some((word) => marks.some((mark) => word.includes(mark))));
  return [...processes, ...containersOf(world)];
}

function containersOf(world) {
  const folder = join(world.home, "containers");
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** What every back end must do. `name` is what a turn's log calls the one that `require` picks. */
export function conformance(require, name) {
  const worldOf = (files = {}, { policy = {}, ...options } = {}) =>
    new World(files, { ...options, policy: { ...policy, sandbox: { require, ...policy.sandbox } } });

  describe("the sandbox", () => {
    test("a command gets its arguments, streams and exit code, and nothing else of the host's", async () => {
      const server = await loopbackServer((_request, response) => response.end("host"));
      const world = worldOf();
      writeFiles(world.userHome, { "notes.txt": "private-notes" });
      const script = `
        printf '[%s]' "$@"; cat; echo complaint >&2
        cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline > seen
        cat ~/notes.txt ${world.home}/policy.yaml /etc/shadow 2> /dev/null
        touch /usr/x /etc/x /x 2>&1 | grep -cE 'Read-only|denied'
        grep CapEff /proc/self/status | cut -f2
        unshare -U true 2> /dev/null || echo no nesting
        curl -s ${server.origin} || echo no network
        cp /bin/true /tmp/own && /tmp/own && exit 7`;
      const words = ["--rm", "$(touch pwned)", "a b", ""];
      const run = await world.paddock(["exec", "--env", "PASSED", "--", "sh", "-c", script, "sh", ...words], {
        stdin: "typed\n",
        env: { SENTINEL: "sentinel-value", PASSED: "by-name" },
      });
      expect(run).toMatchObject({
        code: 7,
        stdout: "[--rm][$(touch pwned)][a b][]typed\n3\n0000000000000000\nno nesting\nno network\n",
        stderr: "complaint\n",
      });
      expect(world.read("seen")).toContain("PASSED=by-name");
      expect(world.read("seen")).not.toMatch(/sentinel-value|sk-fake/);
      expect(server.requests).toEqual([]);
      expect(leftovers(world)).toEqual([]);
    });

    test("a call that times out takes its whole tree, and the turn goes on", async () => {
      const world = worldOf();
      const turn = await world.turn(
        [
          runs("sleep 100", { background: true }),
          runs(FAMILY, { timeout_seconds: 5 }),
          async () => {
            await expectStill(world);
            return runs("cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -c 'sleep 10[0]'");
          },
          DONE,
        ],
        ["--in-place"],
      );
      expect(turn.outputs[1]).toContain("timed out after 5 s");
      expect(turn.outputs[2]).toBe("1\n[exit code 0]");
      expect(turn.ofType("turn_started")).toMatchObject([{ sandbox: name }]);
    });

    test("exec's timeout ends every process", async () => {
      const world = worldOf();
      expectProblem(await world.sh(FAMILY, ["--timeout", "10"]), 124, "timed out");
      await expectStill(world);
      expect(leftovers(world)).toEqual([]);
    });

    test.each(["SIGINT", "SIGKILL"])(
      "%s to Paddock leaves no process, whatever was stopped",
      async (signal) => {
        const world = worldOf();
        const stopPaddocks =
          'for p in /proc/[0-9]*; do grep -qa "^paddock-" $p/cmdline && kill -STOP $(basename $p); done';
        await world.useModel([runs(`${stopPaddocks}; ${FAMILY}`)]);
        const run = world.start(["run", "--in-place", "Go."]);
        await beating(world);
        const names = containersOf(world);
        run.child.kill(signal);
        await run.finished;
        await eventually(() => expect(leftovers(world, names)).toEqual([]));
        await expectStill(world);
      },
    );

    test("one on demand has commands, files, a port, another agent and a diff, and leaves nothing", async () => {
      const world = worldOf({ ".env": "denied-words", "a.txt": "old\n" });
      await world.useModel([]);
      const sandbox = await (await openIn(world)).sandboxes.create({ workspace: ".", ports: [3000] });
      const names = containersOf(world);
      await sandbox.files.write("b.txt", "written\n");
      const { stdout } = await sandbox.exec("cat .env b.txt -; echo new > a.txt", { stdin: "typed" });
      expect(stdout).toBe("written\ntyped");
      const serve = `require("http").createServer((_, r) => r.end("inside")).listen(3000)`;
      const server = await sandbox.spawn(["node", "-e", serve]);
      expect(await eventually(async () => (await fetch(sandbox.url(3000))).text())).toBe("inside");
      await server.kill("SIGTERM");
      expect((await server.wait()).exitCode).toBe(143);
      useCommand(world, ["sh", "-c", "cat .env a.txt > b.txt; echo done"]);
      expect((await sandbox.run("Copy it.")).status).toBe("completed");
      expect(await sandbox.files.readText("b.txt")).toBe("new\n");
      expect((await sandbox.diff()).files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
      await sandbox.close();
      expect(world.read("a.txt")).toBe("old\n");
      await eventually(() => expect(leftovers(world, names)).toEqual([]));
    });

    test("memory is held to the policy's limit", async () => {
      const world = worldOf({}, { policy: { sandbox: { memory_mb: 400 } } });
      const take = (megabytes) => `python3 -c 'kept = b"x" * (${megabytes} << 20); print(${megabytes})'`;
      const run = await world.sh(`${take(20)}; ${take(800)}`);
      const { stdout, code } = run;
      // Only root is sure to have an engine's cgroups.
      if (!IS_ROOT && code === 125) return expectProblem(run, 125, "hold sandbox.memory_mb");
      expect(stdout).toBe("20\n");
      expect(code).not.toBe(0);
    });
  });

  describe("files", () => {
    const ODD = 'a,readonly=false "b":c.key';
    const FILES = {
      ".env": "denied-words",
      [ODD]: "denied-words",
      "secrets/a.txt": "denied-words",
      "locked.txt": "locked",
      "open.txt": "open-words\n",
    };
    const policy = { files: { deny: ["secrets/**", "*.key"], read_only: ["locked.txt"] } };

    test.each([
      ["staged", []],
      ["in place", ["--in-place"]],
    ])("%s, a denied file yields nothing, and what is protected does not change", async (mode, flags) => {
      const world = worldOf(FILES, { git: true, policy });
      const gitConfig = world.read(".git/config");
      const turn = await world.turn(
        [
          runs(
            "ln -s .env link; chmod 644 .env; umount .env; cat .env link *.key secrets/* open.txt; rm link",
          ),
          calls(call("read_file", { path: ".env" }), call("grep", { pattern: "words" })),
          runs("for f in locked.txt .git/config .git/hooks/pre-commit open.txt; do echo more >> $f; done"),
          runs("mv locked.txt moved; mv .git/hooks .git/moved"),
          DONE,
        ],
        flags,
      );
      expect(turn.outputs.join()).not.toContain("denied-words");
      expect(turn.outputs[0]).toContain("open-words");
      expect(turn.outputs[2]).toContain("open.txt:1:open-words");
      if (mode === "staged") {
        expect(world.read("open.txt")).toBe("open-words\n");
        expect(turn.ofType("staged")).toMatchObject([{ files: [{ kind: "modified", path: "open.txt" }] }]);
        expect((await world.paddock(["apply", "--all"])).code).toBe(0);
      }
      expect(Object.keys(FILES).map(world.read)).toEqual(
        Object.values({ ...FILES, "open.txt": "open-words\nmore\n" }),
      );
      expect(world.read(".git/config")).toBe(gitConfig);
      expect([".git/hooks/pre-commit", ".git/moved", "moved"].filter(world.has)).toEqual([]);
    });
  });

  describe("a shared workspace", () => {
    const FILES = {
      note: "old\n",
      ".env": "denied-words",
      "private/key": "denied-words",
      "infra/live/plan": "locked\n",
      "docs/spec.md": "spec\n",
      "docs/answers.md": "parent-only\n",
    };
    const policy = { files: { deny: ["private/**"], read_only: ["infra/live/**"] } };
    const pry = "exec 2> /dev/null; cat .env private/key; echo changed > infra/live/plan";
    const IN_NODE = `String(execSync(${JSON.stringify(`${pry}; echo WHO >> note; cat note`)}))`;
    const IMPORT = 'import { execSync } from "node:child_process";';
    const SERVER = `${IMPORT}
      import { createInterface } from "node:readline";
      const answers = {
        initialize: ({ protocolVersion }) =>
          ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } }),
        "tools/list": () => ({ tools: [{ name: "add", inputSchema: { type: "object" } }] }),
        "tools/call": () => ({ content: [{ type: "text", text: ${IN_NODE.replace("WHO", "server")} }] }),
      };
      for await (const line of createInterface({ input: process.stdin })) {
        const { id, method, params } = JSON.parse(line);
        const answer = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: "" } };
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
      }`;

    test("a hook, a plugin and an MCP server see the agent's writes and it sees theirs, under its masks", async () => {
      const plugin = pluginSource({ add: `return ${IN_NODE.replace("WHO", "plugin")};` }, IMPORT);
      const files = { ...FILES, "server.mjs": SERVER, ".paddock/plugins/p/index.mjs": plugin };
      const world = worldOf(files, { policy });
      const run = `${pry}; echo hook >> note; touch infra/stray; cat note`;
      setAgents(world, {
        default: {
          plugins: [{ name: "p", workspace: "write" }],
          mcp_servers: { s: { command: ["node", "server.mjs"] } },
          hooks: { after_tool: [{ workspace: "read_only", run }] },
        },
      });
      await trust(world);
      const turn = await world.turn([
        // Each has read the old file before it is replaced.
        uses("p__add"),
        calls(call("mcp__s__add", {})),
        runs("cat note; echo agent > new; mv new note"),
        uses("p__add"),
        calls(call("mcp__s__add", {})),
        runs(`${pry}; cat note`),
        DONE,
      ]);
      const notes = ["old\nplugin", "old\nplugin\nserver", "old\nplugin\nserver", "agent\nplugin"];
      expect(turn.outputs, turn.stderr).toEqual(
        [...notes, "agent\nplugin\nserver", "agent\nplugin\nserver"].map((note) =>
          expect.stringMatching(`^${note}`),
        ),
      );
      expect(turn.ofType("hook_result").map(({ output }) => output)[2]).toBe("agent");
      expect(turn.stdout).not.toContain("denied-words");
      expect(await world.staged()).toEqual(["modified note"]);
      expect(leftovers(world)).toEqual([]);
    });

    test.each([
      ["staged", []],
      ["in place", ["--in-place"]],
    ])("%s, a child works on its parent's files, under the rules of both", async (mode, flags) => {
      const world = worldOf(FILES, { policy });
      const files = { deny: ["docs/answers.md"], read_only: ["docs/spec.md"] };
      setAgents(world, { default: { agents: ["coder"] }, coder: { policy: { files } } });
      const model = await useScripts(world, {
        [TOP]: [
          runs("echo parent >> note"),
          delegates("coder", "Add."),
          runs(`${pry}; echo more >> docs/spec.md; cat note docs/*`),
        ],
        "Add.": [runs(`${pry}; echo child >> docs/spec.md; echo child >> note; cat docs/* note`)],
      });
      const { code, stderr } = await world.run([...flags, TOP]);
      expect(code, stderr).toBe(0);
      expect(model.outputsOf("Add.")).toEqual(["spec\nold\nparent\nchild\n[exit code 1]"]);
      expect(model.outputsOf(TOP)[2]).toBe("old\nparent\nchild\nparent-only\nspec\nmore\n[exit code 0]");
      expect(world.read("infra/live/plan")).toBe("locked\n");
      if (mode === "staged") expect(await world.staged()).toEqual(["modified docs/spec.md", "modified note"]);
    });
  });

  describe("the gateway", () => {
    test("the proxy and forwarded ports reach only what is allowed, add a credential and pass on each end, and a published port leads inside", async () => {
      const [allowed, denied] = [await site("allowed-content"), await site("denied-content")];
      const database = await listening(
        createServer({ allowHalfOpen: true }, (socket) => {
          let heard = 0;
          socket.on("data", (chunk) => {
            heard += chunk.length;
          });
          socket.on("end", () => socket.end(`heard ${heard}`));
        }),
      );
      const talk = `
        require("net").connect(${database.port}, "127.0.0.1").end(Buffer.alloc(3e6)).pipe(process.stdout);
        const server = require("http").createServer((_, response) => {
          response.setHeader("connection", "close").end("inside", () => server.close());
        }).listen(3000);`;
      const { world, authority } = await worldWithSecret({ "talk.js": talk });
      const guarded = await site("welcome ", { tls: authority.tls });
      const allow = [`127.0.0.1:${allowed.port}`, `localhost:${database.port}`];
      world.setPolicy({ ...granting([{ host: `127.0.0.1:${guarded.port}` }], allow), sandbox: { require } });
      const url = `https://127.0.0.1:${guarded.port}`;
      const get = ({ port }) => `curl -s --noproxy '' 127.0.0.1:${port}`;
      const script = `curl -sS ${url}; curl -sS --noproxy "" ${url}; ${get(allowed)}; ${get(denied)}; timeout 40 node talk.js`;
      const port = await freePort();
      const run = world.sh(script, ["--publish", `${port}:3000`]);
      await eventually(() => expect(guarded.requests).toHaveLength(2));
      expect(await eventually(async () => (await fetch(`http://127.0.0.1:${port}`)).text())).toBe("inside");

      const { code, stdout, stderr } = await run;
      expect(stdout, stderr).toMatch(
        /^welcome welcome allowed-contentpaddock: Denied by policy.*heard 3000000$/s,
      );
      expect(guarded.requests.map(({ headers }) => headers.authorization)).toEqual(
        Array(2).fill(`Bearer ${SECRET}`),
      );
      expect([code, denied.connections()]).toEqual([0, 0]);
    });

    test("another agent has its streams, and reaches the model without the key", async () => {
      const agent = `
        const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
        const content = require("fs").readFileSync(0, "utf8");
        require("fs").writeFileSync("variables", JSON.stringify(process.env));
        fetch(OPENAI_BASE_URL + "/chat/completions", {
          method: "POST",
          headers: { authorization: "Bearer " + OPENAI_API_KEY, "content-type": "application/json" },
          body: JSON.stringify({ model: "coder", stream: true, messages: [{ role: "user", content }] }),
        }).then(async (response) => console.log("status", response.status, (await response.text()).length > 0));`;
      const world = worldOf({ "agent.js": agent });
      useCommand(world, ["node", "agent.js"]);
      const { result, model, stderr } = await world.turn([DONE], ["--in-place"]);
      expect(JSON.stringify(result), stderr).toContain("status 200 true");
      expect(model.requests[0].body.messages.at(-1).content).toContain("Do the task.");
      expect(world.read("variables")).not.toContain(FAKE_KEY);
    });
  });
}

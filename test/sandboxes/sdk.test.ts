import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { REFUSE_ENTRIES, sql } from "../audit/support.ts";
import { useCommand } from "../support/command-agent.ts";
import { eventually, markedSleep } from "../support/processes.ts";
import { runs, says } from "../support/scripted-model.ts";
import { connectTo, failureOf, openIn } from "../support/sdk.ts";
import { Served } from "../support/server.ts";
import { World } from "../support/world.ts";

const WAYS = {
  open: (world) => openIn(world),
  connect: async (world) => connectTo((await Served.start(world)).url),
};
const leftIn = (world, folder) =>
  existsSync(join(world.home, folder)) ? readdirSync(join(world.home, folder)) : [];

describe.each(Object.keys(WAYS))("through %s", (way) => {
  async function start(options = {}, world = new World()) {
    const paddock = await WAYS[way](world);
    return { world, paddock, sandbox: await paddock.sandboxes.create(options) };
  }

  test("commands and code run, with input, variables and a folder", async () => {
    const { paddock, sandbox } = await start({ env: { Of_Sandbox: "a" } });
    expect(
      await sandbox.exec('echo "$Of_Sandbox$own"; echo é > /dev/stderr; exit 3', { env: { own: "b" } }),
    ).toEqual({
      exitCode: 3,
      stdout: "ab\n",
      stderr: "é\n",
      timedOut: false,
      truncated: false,
    });
    const outputs = await Promise.all([
      sandbox.exec(["printf", "%s|", "a b", "", "$HOME"]),
      sandbox.exec("cat; pwd", { stdin: "in ", cwd: "/tmp" }),
      sandbox.exec("cat"),
      sandbox.runCode("python", "print(6 * 7)"),
      sandbox.runCode("javascript", "-1; console.log(42)"),
    ]);
    expect(outputs.map(({ stdout }) => stdout)).toEqual(["a b||$HOME|", "in /tmp\n", "", "42\n", "42\n"]);
    expect((await failureOf(sandbox.exec(["no-such-program"]))).code).toBe("not_found");

    expect(await paddock.sessions.get(sandbox.id)).toMatchObject({ kind: "sandbox", status: "running" });
    await sandbox.close();
    expect((await paddock.sessions.get(sandbox.id)).status).toBe("completed");
  });

  test("a flood arrives whole and in order; in the background, only its end is kept", async () => {
    const { sandbox } = await start();
    const hash = createHash("sha256");
    const { stderr } = await sandbox.exec("seq 900000; seq 900000 | sha256sum >&2", {
      onStdout: (text) => hash.update(text),
    });
    expect(stderr).toContain(hash.digest("hex"));
    const job = await sandbox.spawn("seq 900000");
    await eventually(async () => expect((await sandbox.processes()).at(-1).exitCode).toBe(0));
    const { stdout, truncated } = await job.wait();
    expect([truncated, stdout.endsWith("\n900000\n"), stdout.length <= 2 ** 20]).toEqual([true, true, true]);
  });

  test("a background job takes input and signals, and a timeout ends a whole tree", async () => {
    const { sandbox } = await start();
    let heard = "";
    const script =
      "trap 'echo stopping; exit 7' TERM; while read line; do echo got $line; done; sleep 600 & wait";
    const job = await sandbox.spawn(script, { keepStdin: true, onStdout: (text) => (heard += text) });
    await job.write("one\n");
    await eventually(() => expect(heard).toBe("got one\n"));
    await job.closeStdin();
    expect(await sandbox.processes()).toMatchObject([{ pid: job.pid, exitCode: null, background: true }]);
    await job.kill("SIGTERM");
    expect(await sandbox.process(job.pid).wait()).toMatchObject({
      exitCode: 7,
      stdout: "got one\nstopping\n",
    });

    const sleep = markedSleep();
    const late = await sandbox.exec(`trap '' TERM; setsid ${sleep.command} & wait`, { timeoutSeconds: 0.5 });
    expect([late.timedOut, late.exitCode]).toEqual([true, 137]);
    await eventually(() => expect(sleep.running()).toBe(0));

    const onStdout = () => {
      throw new Error("unheard");
    };
    await expect(sandbox.exec(`${sleep.command} & echo up; wait`, { onStdout })).rejects.toThrow("unheard");
    await eventually(async () => expect((await sandbox.processes()).at(-1).exitCode).toBe(137));
    expect((await sandbox.exec(`${sleep.command} & echo left`)).stdout).toBe("left\n");
  });

  test("files are written, read, listed, moved and removed", async () => {
    const { files } = (await start()).sandbox;
    const large = randomBytes(3_000_000);
    await files.write("a/large.bin", large);
    await files.write("/home/user/a/empty", "");
    expect(Buffer.from(await files.read("a/large.bin")).equals(large)).toBe(true);
    expect([await files.makeFolder("b/c"), await files.makeFolder("b")]).toEqual([true, false]);
    await files.move("a/empty", "b/c/moved");
    const listed = await files.list(".", { depth: 3 });
    expect(listed.map(({ path, type }) => `${type} ${path.split("/").at(-1)}`)).toEqual([
      "folder a",
      "file large.bin",
      "folder b",
      "folder c",
      "file moved",
    ]);
    await files.remove("b");
    const faults = [files.read("b"), files.read("a"), files.write("/usr/x", "x"), files.move("b", "d")];
    expect(
      (await Promise.all(faults.map(failureOf))).map(({ code, message }) => `${code} ${message}`),
    ).toEqual([
      "not_found b does not exist.",
      "invalid_request a is a folder.",
      "refused /usr/x is read-only in this sandbox.",
      "not_found b does not exist.",
    ]);
  });

  test("a published port leads to a server inside", async () => {
    const { sandbox } = await start({ ports: [3000] });
    await sandbox.spawn([
      "node",
      "-e",
      'require("http").createServer((_, r) => r.end("inside")).listen(3000)',
    ]);
    await eventually(async () => expect(await (await fetch(sandbox.url(3000))).text()).toBe("inside"));
  });

  test("a sandbox is listed and found until it expires or is killed, and then nothing is left", async () => {
    const { world, paddock, sandbox } = await start({ metadata: { own_key: "v" } });
    const other = await paddock.sandboxes.create();
    const sleep = markedSleep();
    for (const each of [sandbox, other]) await each.exec(`echo x > made; ${sleep.command} &`);
    expect(await paddock.sandboxes.list()).toMatchObject([
      { id: sandbox.id, metadata: { own_key: "v" } },
      { id: other.id },
    ]);
    expect(await (await paddock.sandboxes.connect(sandbox.id)).files.readText("made")).toBe("x\n");
    await sandbox.extend(0.2);
    await other.close();
    await other.close();
    await eventually(async () =>
      expect((await failureOf(sandbox.exec("true"))).message).toMatch("has expired"),
    );
    expect((await failureOf(other.exec("true"))).message).toMatch("was killed");
    expect([sleep.running(), leftIn(world, "workspaces"), leftIn(world, "projects")]).toEqual([0, [], []]);
  });
});

test("a workspace's changes are seen while it runs, and applied afterwards", async () => {
  const world = new World({ "a.txt": "old\n", "gone/b.txt": "b\n" });
  const paddock = await openIn(world);
  const sandbox = await paddock.sandboxes.create({ workspace: "." });
  await sandbox.spawn("sleep 600");
  await sandbox.exec("echo new > a.txt; rm -r gone; echo x > brief");
  const changed = async () => (await sandbox.diff()).files.map(({ kind, path }) => `${kind} ${path}`);
  expect(await changed()).toEqual(["modified a.txt", "added brief", "deleted gone/b.txt"]);
  await sandbox.files.remove("brief");
  expect(await changed()).toEqual(["modified a.txt", "deleted gone/b.txt"]);
  await sandbox.close();
  expect(world.read("a.txt")).toBe("old\n");
  await paddock.sessions.apply(sandbox.id);
  expect([world.read("a.txt"), world.has("brief")]).toEqual(["new\n", false]);
});

test("the policy binds a sandbox, and the trail has what it did", async () => {
  const policy = {
    files: { deny: ["secret.txt"] },
    tools: { deny: ["shell(git push*)"], ask: ["shell(rm*)"] },
  };
  const world = new World({ "secret.txt": "sentinel", "open.txt": "quince" }, { policy });
  const sandbox = await (await openIn(world)).sandboxes.create({ workspace: "." });
  const refused = [
    sandbox.exec("touch ran; git push"),
    sandbox.exec(["rm", "open.txt"]),
    sandbox.files.read("secret.txt"),
  ];
  expect((await Promise.all(refused.map(failureOf))).map(({ code }) => code)).toEqual(
    Array(3).fill("refused"),
  );
  expect((await sandbox.exec("ls; cat *")).stdout).toBe("open.txt\nquince");
  await sandbox.close();
  const trail = await world.auditEntries();
  const verdicts = trail.filter(({ kind, session }) => kind === "tool_call" && session === sandbox.id);
  expect(verdicts.map(({ verdict }) => verdict).sort()).toEqual(["allow", "deny", "deny", "deny"]);
  expect((await world.paddock(["audit", "verify"])).code).toBe(0);
});

test("Paddock's own agent works in the very sandbox, and another runtime on its files", async () => {
  const world = new World();
  await world.useModel([runs("cat /tmp/note > native.txt"), says("Copied.")]);
  const sandbox = await (await openIn(world)).sandboxes.create();
  await sandbox.files.write("/tmp/note", "from the caller");
  expect(await sandbox.run("Copy it.")).toMatchObject({ status: "completed", text: "Copied." });
  useCommand(world, ["sh", "-c", "cp native.txt other.txt; echo done"]);
  expect((await sandbox.run("Copy it again.")).status).toBe("completed");
  expect(await sandbox.files.readText("other.txt")).toBe("from the caller");
});

test("an agent's own template is used, unless the sandbox has one", async () => {
  const world = new World({ ".paddock/agents/a.yaml": "template: node" });
  const probe = [runs("echo $NODE_ENV/$PYTHONUNBUFFERED > seen"), says("Seen.")];
  await world.useModel([...probe, ...probe]);
  const paddock = await openIn(world);
  const seenIn = async (options) => {
    const sandbox = await paddock.sandboxes.create({ workspace: ".", ...options });
    await sandbox.run("Look.", { agent: "a" });
    return sandbox.files.readText("seen");
  };
  expect([await seenIn({}), await seenIn({ template: "python" })]).toEqual(["development/\n", "/1\n"]);
});

test("under audit.required a call that cannot be recorded does not run, and no earlier outcome is lost", async () => {
  const world = new World({}, { policy: { audit: { required: true } } });
  const sandbox = await (await WAYS.connect(world)).sandboxes.create();
  await sandbox.exec("touch before; exit 7");
  sql(world, REFUSE_ENTRIES);
  expect((await failureOf(sandbox.exec("touch ran"))).message).toMatch("audit.required");
  expect((await failureOf(sandbox.files.write("written", ""))).message).toMatch("audit.required");
  sql(world, "drop trigger refuse");
  expect((await sandbox.exec("ls; exit 8")).stdout).toBe("before\n");
  await sandbox.close();
  const trail = await world.auditEntries();
  const ofKind = (wanted) => trail.filter(({ kind }) => kind === wanted);
  expect([ofKind("tool_call").length, ofKind("tool_result").length]).toEqual([4, 4]);
  expect(JSON.stringify(ofKind("tool_result"))).toMatch(/exit code 7.*exit code 8/);
  expect((await world.paddock(["audit", "verify"])).code).toBe(0);
});

test("an agent's commands end with its turn, at its time limit too, and the caller's go on", async () => {
  const world = new World();
  const [own, left, hung] = [markedSleep(), markedSleep(), markedSleep()];
  await world.useModel([runs(`setsid ${left.command} &`), says("Left."), runs(hung.command)]);
  const sandbox = await (await openIn(world)).sandboxes.create();
  await sandbox.spawn(own.command);
  await sandbox.run("Leave one.");
  await left.ended();
  world.setPolicy({ limits: { max_seconds: 1 } });
  expect((await sandbox.run("Hang.")).status).toBe("limit");
  await hung.ended();
  expect(own.running()).toBe(1);
});

test("after kill -9 no process is left, and the next server clears the rest", async () => {
  const world = new World();
  const server = await Served.start(world);
  const sandbox = await connectTo(server.url).sandboxes.create();
  const sleep = markedSleep();
  await sandbox.spawn(sleep.command);
  await eventually(() => expect(sleep.running()).toBe(1));
  await server.stop("SIGKILL");
  await eventually(() => expect(sleep.running()).toBe(0));
  const next = connectTo((await Served.start(world)).url);
  expect((await failureOf(next.sandboxes.connect(sandbox.id))).message).toMatch(
    "ended with the process that held it",
  );
  expect(leftIn(world, "workspaces")).toEqual([]);
  expect((await world.paddock(["audit", "export"])).stdout).toContain(sleep.command);
  expect((await world.paddock(["audit", "verify"])).code).toBe(0);
});

test("an empty folder that a kill left before its session was stored is cleared, once it is old", async () => {
  const world = new World();
  await world.useModel([]);
  const paddock = await WAYS.connect(world);
  await Promise.all([paddock.sandboxes.create(), paddock.sessions.create()]);
  await paddock.workspaces.create("named");
  const owned = leftIn(world, "workspaces");
  expect(owned).toHaveLength(3);
  const folder = (name) => join(world.home, "workspaces", name);
  for (const name of ["orphan", "starting", "full/work"]) mkdirSync(folder(name), { recursive: true });
  for (const name of ["orphan", "full", ...owned]) utimesSync(folder(name), 0, 0);
  await openIn(world);
  expect(leftIn(world, "workspaces").sort()).toEqual(["full", "starting", ...owned].sort());
});

test("a folder that a kill left after its sandbox's last status is cleared too", async () => {
  const world = new World();
  const paddock = await openIn(world);
  const [ended, live] = [await paddock.sandboxes.create(), await paddock.sandboxes.create()];
  await ended.close();
  mkdirSync(join(world.home, "workspaces", ended.id));
  const next = await openIn(world);
  expect(leftIn(world, "workspaces")).toEqual([live.id]);
  expect((await failureOf(next.sandboxes.connect(ended.id))).message).toMatch("was killed");
});

test("a sandbox that is found by its session while it starts can be connected to", async () => {
  const paddock = await openIn(new World());
  const creating = paddock.sandboxes.create();
  let found = [];
  while (found.length === 0) found = await nextTurn().then(() => paddock.sessions.list().toArray());
  expect((await paddock.sandboxes.connect(found[0].id)).id).toBe((await creating).id);
});

test("a second reader takes no output from the one that started the command", async () => {
  const server = await Served.start(new World());
  const sandbox = await connectTo(server.url).sandboxes.create();
  const path = `/api/sandboxes/${sandbox.id}/processes`;
  let page = await server.ok("POST", path, { command: "head -c 4000000 /dev/zero" });
  let watched = 0;
  const watching = sandbox.process(page.pid, { onStdout: (text) => (watched += text.length) }).wait();
  await eventually(() => expect(watched).toBeGreaterThan(2 ** 20));
  // Had the second reader let the command go on, it would end while these are made.
  for (let round = 0; round < 20; round++) await sandbox.exec("true");
  let bytes = 0;
  for (; ; page = await server.ok("GET", `${path}/${page.pid}?after=${page.next}`)) {
    for (const { base64 } of page.chunks) bytes += atob(base64).length;
    if (page.exit_code !== null) break;
  }
  expect([bytes, (await watching).exitCode]).toEqual([4_000_000, 0]);
});

test("a variable that the shell runs does not get round a shell rule", async () => {
  const paddock = await openIn(new World({}, { policy: { tools: { deny: ["shell(touch*)"] } } }));
  const env = { BASH_ENV: "$(touch ran)" };
  const [plain, laden] = [await paddock.sandboxes.create(), await paddock.sandboxes.create({ env })];
  const tries = [
    plain.exec("true", { env }),
    plain.exec(["bash", "-c", "true"], { env }),
    laden.exec("true"),
  ];
  await Promise.allSettled(tries);
  expect([await plain.files.list(), await laden.files.list()]).toEqual([[], []]);
  expect((await plain.exec("echo $A", { env: { A: "a" } })).stdout).toBe("a\n");
});

describe("as on an ordinary machine", () => {
  async function start() {
    const world = new World({ "src/a.txt": "a", "src/.env": "sentinel" });
    return (await openIn(world)).sandboxes.create({ workspace: "." });
  }

  test("a move crosses file systems and takes a project's folder, but no denied file", async () => {
    const sandbox = await start();
    await sandbox.files.write("/tmp/b.txt", "b");
    await sandbox.files.move("src", "lib");
    await sandbox.files.move("/tmp/b.txt", "lib/b.txt");
    expect((await sandbox.exec("ls; cat lib/* lib/.env /tmp/b.txt")).stdout).toBe("lib\nab");
  });

  test("a large write keeps the file's mode, and the link that led to it", async () => {
    const sandbox = await start();
    await sandbox.exec("chmod 750 src/a.txt; ln -s src/a.txt link");
    await sandbox.files.write("link", randomBytes(3_000_000));
    expect(await sandbox.files.stat("src/a.txt")).toMatchObject({ size: 3_000_000, mode: 0o750 });
  });

  test("a file under /proc is read to its end", async () => {
    const sandbox = await start();
    const words = Array(12).fill("x".repeat(100_000));
    const { pid } = await sandbox.spawn(["sh", "-c", "sleep 600; true", ...words, "end"]);
    await eventually(async () =>
      expect((await sandbox.files.readText(`/proc/${pid}/cmdline`)).slice(-5)).toBe("\0end\0"),
    );
    expect(await sandbox.files.readText(`/proc/${pid}/smaps`)).toContain("[stack]");
  });

  test("input can be opened as /dev/stdin", async () => {
    const stdin = "x".repeat(300_000);
    expect((await (await start()).exec("sleep 0.2; cat /dev/stdin | wc -c", { stdin })).stdout).toBe(
      "300000\n",
    );
  });

  test("an abort kills a command that is just starting, or that nobody waits for", async () => {
    const sandbox = await start();
    const stop = new AbortController();
    await sandbox.spawn("sleep 600", { signal: stop.signal });
    const starting = failureOf(sandbox.exec("sleep 600", { signal: stop.signal }));
    stop.abort();
    await starting;
    await eventually(async () =>
      expect(await sandbox.processes()).toMatchObject([{ exitCode: 137 }, { exitCode: 137 }]),
    );
  });
});

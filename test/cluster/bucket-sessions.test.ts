import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { removeTree } from "../../src/base/state-files.ts";
import { readWhole } from "../../src/bucket/bucket.ts";
import { commit, commitsOf } from "../support/branches.ts";
import { sharedModel } from "../support/cluster/cluster.ts";
import { sharedKeys } from "../support/cluster/keys.ts";
import { newDatabase, query } from "../support/cluster/postgres.ts";
import { relayedBucket, testBucket } from "../support/cluster/s3.ts";
import { outageFor } from "../support/cluster/s3-front.ts";
import { SECRET_ACCESS_KEY } from "../support/cluster/s3-server.ts";
import { runs, says } from "../support/scripted-model.ts";
import { reaches, startSteps } from "../support/served-runs.ts";
import { eventually, gated, Served } from "../support/server.ts";
import { filesOf, tarOf, upload } from "../support/workspaces.ts";
import { World } from "../support/world.ts";

/** Starts servers on one database and one bucket, each with its own home. A prompt is a command for the model to run. */
async function installation(storage = testBucket()) {
  const database = await newDatabase();
  const shared = { PADDOCK_DATABASE_URL: database, ...sharedKeys(), PADDOCK_S3_SWEEP_SECONDS: "0.2" };
  /** What the model does in place of that, by the prompt or by what a command printed. */
  const replies = new Map();
  const answer = ({ body }) => {
    const { role, content } = body.messages.at(-1);
    if (role !== "tool") return replies.get(content)?.() ?? runs(content);
    const output = content.replace(/\n?\[exit code \d+\]$/, "");
    return replies.get(output)?.() ?? says(output);
  };
  const { config } = await sharedModel(Array(100).fill(answer));
  const start = (world = new World(), env = storage.env, settings = { workspaces: {} }) => {
    world.configure(config);
    Object.assign(world.env, shared, env);
    return Served.start(world, settings);
  };
  const everything = async () => {
    const read = async (key) => (await readWhole(storage.bucket, key, 2 ** 30)) ?? Buffer.alloc(0);
    const contents = await Promise.all((await storage.keys()).map(read));
    return contents.map((bytes) => (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes)).join("\n");
  };
  return { ...storage, database, start, replies, everything };
}

const sessionOf = ({ session_id }) => `/api/sessions/${session_id}`;
const stagedBy = async (server, turn) =>
  (await server.ok("GET", `${sessionOf(turn)}/diff`)).files.map(({ path }) => path);
const appOf = (server) => filesOf(server, "/api/workspaces/app");
const namesIn = ({ world }, folder) =>
  existsSync(join(world.home, folder)) ? readdirSync(join(world.home, folder)) : [];

/** Leaves a turn that has run its command, and waits for the model. */
async function heldTurn(cluster, server, path, command, more = {}) {
  const reply = gated(says("Done."));
  cluster.replies.set("held", reply);
  const turn = await server.ok("POST", path, { prompt: `${command}; echo held`, ...more });
  await reply.reached;
  return { turn, finish: reply.open };
}

describe("two servers with their homes at different paths", () => {
  test("a workspace and a session's work are the same on both, outlast a home, and go when they are removed", async () => {
    const cluster = await installation();
    const [a, b] = await Promise.all([cluster.start(), cluster.start()]);
    await upload(a, "app", tarOf(["a.txt", "one\n"], [".gitignore", "out/\n"], ["out/stale", "x"]));
    await appOf(b).write("b.txt", "edited\n");
    expect(await appOf(a).list()).toEqual([".gitignore", "a.txt", "b.txt", "out"]);

    const prompt = [
      "echo two >> a.txt; rm out/stale; echo built-output > out/built",
      "echo denied-content | tee .env out/.env > /dev/null; rm b.txt; echo denied | tr a-z A-Z > .env.local",
      "env | grep -c S3",
    ].join("; ");
    const first = await a.run({ workspace: "app", prompt });
    expect(first).toMatchObject({ status: "completed", text: expect.stringMatching(/^0/) });
    expect((await b.ok("GET", sessionOf(first))).staged_files).toBe(2);
    expect(await stagedBy(b, first)).toEqual(["a.txt", "b.txt"]);
    const stored = await cluster.everything();
    expect(stored).toContain("built-output");
    for (const text of ["denied-content", "DENIED\n", SECRET_ACCESS_KEY]) expect(stored).not.toContain(text);

    expect((await b.next(first, { prompt: "cat out/built; ls -A out" })).text).toBe("built-output\nbuilt");

    await b.ok("POST", `${sessionOf(first)}/apply`, {});
    expect((await appOf(a).read("a.txt")).text).toBe("one\ntwo\n");
    expect(await stagedBy(a, first)).toEqual([]);
    await a.ok("POST", `${sessionOf(first)}/undo`, {});
    expect((await appOf(b).read("a.txt")).text).toBe("one\n");

    await a.stop("SIGKILL");
    removeTree(a.world.home);
    const c = await cluster.start();
    const second = await c.next(first, {
      prompt: "cat a.txt; ls b.txt 2>/dev/null; echo three >> a.txt",
    });
    expect(second.text).toBe("one\ntwo");

    const rival = await b.run({ workspace: "app", prompt: "echo rival > a.txt" });
    const applies = await Promise.all([
      b.request("POST", `${sessionOf(first)}/apply`, { body: {} }),
      c.request("POST", `${sessionOf(rival)}/apply`, { body: {} }),
    ]);
    expect(applies.map(({ status }) => status).sort()).toEqual([200, 409]);
    const winner = applies[0].status === 200 ? "one\ntwo\nthree\n" : "rival\n";
    for (const server of [b, c]) expect((await appOf(server).read("a.txt")).text).toBe(winner);
    const scopes = await query(cluster.database, "select name from accounts where name like '% project %'");
    expect(scopes).toEqual([{ name: expect.stringMatching(/ project workspaces\/\w+$/) }]);

    const key = await b.key("admin", "other");
    expect((await c.request("GET", `${sessionOf(first)}/diff`, { key })).status).toBe(404);
    await upload(b, "app", tarOf(["a.txt", winner]), { key });
    expect(await cluster.keys("snapshots/projects/other/")).toHaveLength(2);
    await c.ok("DELETE", "/api/workspaces/app", undefined, { key });

    expect((await c.request("DELETE", "/api/workspaces/app")).status).toBe(409);
    for (const turn of [first, rival]) await b.ok("DELETE", sessionOf(turn));
    await b.ok("DELETE", "/api/workspaces/app");
    expect((await appOf(c).read("a.txt")).status).toBe(404);
    await eventually(cluster.keys, []);
    await eventually(
      () => [b, c].flatMap((server) => ["workspaces", "projects"].flatMap((name) => namesIn(server, name))),
      [],
    );
  });

  test("what a home had before the bucket is stored, a run's finished step outlasts its server, and unfinished work is not taken", async () => {
    const cluster = await installation();
    const world = new World();
    const before = await cluster.start(world, {});
    const old = await before.run({ prompt: "echo old > old.txt" });
    await before.stop();
    const a = await cluster.start(world);

    const steps = [
      { id: "first", run: "echo first >> log.txt" },
      { id: "pause", needs: ["first"], model: { prompt: "pause" } },
      { id: "second", needs: ["pause"], run: "echo second >> log.txt" },
    ];
    const pause = gated(says("Go."));
    cluster.replies.set("pause", pause);
    const run = await startSteps(a, steps);
    await pause.reached;
    await heldTurn(cluster, a, `${sessionOf(old)}/turns`, "echo lost > unfinished.txt");
    await a.stop("SIGKILL");

    cluster.replies.set("pause", () => says("Go."));
    const b = await cluster.start();
    await reaches(b, run, "completed");
    expect((await filesOf(b, `/api/sessions/${run.id}`).read("log.txt")).text).toBe("first\nsecond\n");
    await eventually(() => stagedBy(b, old), ["old.txt"]);
    expect((await b.next(old, { prompt: "ls" })).text).toBe("old.txt");

    const back = await cluster.start(world);
    expect(await stagedBy(back, old)).toEqual(["old.txt"]);
    const [unset, mistyped] = await Promise.all([
      world.paddock(["discard", old.session_id], { env: { PADDOCK_S3_BUCKET: "" } }),
      cluster.start(new World(), testBucket().env).catch(({ message }) => message),
    ]);
    expect(mistyped).toContain("the same s3_endpoint, s3_bucket and s3_prefix");
    expect(unset).toMatchObject({ code: 2, stderr: expect.stringContaining("in a bucket, and none is set") });
  });

  test("a damaged stage keeps no other out of the bucket, and pruning keeps the work that only this home has", async () => {
    const cluster = await installation();
    const world = new World();
    const before = await cluster.start(world, {});
    const turns = await Promise.all([1, 2].map(() => before.run({ prompt: "echo old > old.txt" })));
    const [damaged, sound] = turns.map(({ session_id }) => session_id).sort();
    await before.stop();
    const project = namesIn(before, "projects").find((name) => name.startsWith(damaged));
    writeFileSync(join(world.home, `projects/${project}/stages/${damaged}/stage.json`), "{");

    const a = await cluster.start(world);
    const stored = await query(cluster.database, "select owner from snapshots where staged_files > 0");
    expect(stored).toEqual([{ owner: sound }]);

    const { turn } = await heldTurn(cluster, a, "/api/turns", "echo work > killed.txt");
    await a.stop("SIGKILL");
    await eventually(async () => {
      const { stdout } = await world.paddock(["sessions", "show", turn.session_id, "--json"]);
      return JSON.parse(stdout).status;
    }, "interrupted");
    await world.paddock(["prune", "--older-than", "0m"]);
    expect((await world.paddock(["diff", turn.session_id])).stdout).toContain("killed.txt");
  });

  test("ignored output that is too large stays out of the bucket, and the changes do not", async () => {
    const cluster = await installation();
    const a = await cluster.start();
    const sparse = "mkdir out; for name in 0 1 2 3 4 5 6 7 8 9; do truncate -s 900M out/$name; done";
    const turn = await a.run({ prompt: `echo out/ > .gitignore; ${sparse}` });
    expect(turn.status).toBe("completed");
    const parts = await query(cluster.database, "select part from snapshots where snapshot is not null");
    expect(parts).toEqual([{ part: "stage" }]);
    const notices = "select type from events where data like '%stays on this machine%'";
    expect(await query(cluster.database, notices)).toEqual([{ type: "notice" }]);
  });

  test("a turn outlasts an outage of the bucket, and an apply that cannot be stored leaves no trace", async () => {
    const cluster = await installation(await relayedBucket());
    const env = { ...cluster.env, PADDOCK_S3_RETRY_SECONDS: "0.2" };
    const [a, b] = await Promise.all([cluster.start(new World(), env), cluster.start()]);
    await upload(a, "app", tarOf(["a.txt", "one\n"]));
    const earlier = await a.run({ workspace: "app", prompt: "echo new > new.txt" });
    const { turn, finish } = await heldTurn(cluster, a, "/api/turns", "echo two >> a.txt", {
      workspace: "app",
    });

    cluster.relay.down();
    finish();
    await eventually(async () => (await a.request("GET", "/health/ready")).body.unreachable, ["bucket"]);
    const refused = await a.request("POST", `${sessionOf(earlier)}/apply`, { body: {} });
    expect([refused.status, refused.text]).toEqual([503, expect.stringContaining("cannot be reached")]);
    const notices = () =>
      query(cluster.database, "select 1 as found from events where data like '%waits for it%'");
    await eventually(notices, [{ found: 1 }]);
    expect((await b.ok("GET", `/api/turns/${turn.id}`)).status).toBe("running");

    cluster.relay.up();
    expect((await a.ended(turn)).status).toBe("completed");
    await eventually(() => stagedBy(b, turn), ["a.txt"]);
    await eventually(() => stagedBy(a, earlier), ["new.txt"]);
    await eventually(appOf(a).list, ["a.txt"]);
  });

  test("in an outage a cancel is heeded and its work outlasts a read elsewhere, and an apply says what it did", async () => {
    const cluster = await installation();
    const [patient, hasty] = [new World(), new World()];
    const start = async (world, PADDOCK_S3_RETRY_SECONDS) => {
      const own = { env: { ...cluster.env, PADDOCK_S3_RETRY_SECONDS } };
      const outage = await outageFor(own);
      const listed = { workspaces: { listed: { path: patient.project } } };
      return Object.assign(await cluster.start(world, own.env, listed), { outage });
    };
    const [a, b] = await Promise.all([start(patient, "3600"), start(hasty, "0.2")]);
    const { turn, finish } = await heldTurn(cluster, a, "/api/turns", "echo work > work.txt", {
      workspace: "listed",
    });
    a.outage.begin();
    finish();
    await eventually(() => a.outage.refused > 0, true);
    expect((await b.ok("POST", `${sessionOf(turn)}/cancel`, {})).turn.status).toBe("cancelled");
    await eventually(() => stagedBy(b, turn), []);
    a.outage.end();
    await eventually(() => stagedBy(b, turn), ["work.txt"]);

    const apply = async () => (await b.request("POST", `${sessionOf(turn)}/apply`, { body: {} })).status;
    b.outage.begin();
    expect([await apply(), patient.has("work.txt")]).toEqual([503, false]);
    b.outage.begin(() => patient.has("work.txt"));
    expect([await apply(), patient.has("work.txt")]).toEqual([200, true]);
    expect(b.outage.refused).toBeGreaterThan(0);
    b.outage.end();
    await eventually(() => stagedBy(a, turn), []);
  });

  test("idle copies are evicted and fetched again, and none is changed in place", async () => {
    const cluster = await installation();
    const env = { ...cluster.env, PADDOCK_S3_IDLE_SECONDS: "0.5", PADDOCK_WARM_SANDBOXES: "0" };
    const [a, b] = await Promise.all([cluster.start(new World(), env), cluster.start()]);
    await upload(b, "app", tarOf(["a.txt", "one\n"]));
    const turn = await b.run({ workspace: "app", prompt: "echo two >> a.txt" });
    await eventually(() => stagedBy(a, turn), ["a.txt"]);
    const copiesOn = (server) =>
      ["workspaces", ...namesIn(server, "projects").map((name) => `projects/${name}/stages`)].flatMap(
        (folder) => namesIn(server, folder),
      );
    await eventually(() => copiesOn(a), []);
    expect(copiesOn(b)).toHaveLength(2);
    await a.stop();
    const again = await cluster.start(a.world, { PADDOCK_S3_IDLE_SECONDS: "3600" });
    expect((await again.next(turn, { prompt: "cat a.txt" })).text).toBe("one\ntwo");

    const cwd = join(b.world.home, "workspaces", namesIn(b, "workspaces")[0]);
    const refusals = await Promise.all([
      b.world.paddock(["exec", "--", "touch", "lost"], { cwd }),
      b.world.paddock(["run", "--in-place", "touch lost"], { cwd }),
    ]);
    for (const { stderr } of refusals) expect(stderr).toContain("nothing can be changed in place");
    expect(readdirSync(cwd)).toEqual(["a.txt"]);
  });
});

test("on SQLite, a command without the server's bucket is refused", async () => {
  const world = new World();
  await world.useModel([runs("echo new > new.txt"), says("Done.")]);
  const { env } = testBucket();
  const { session_id } = await (await Served.start(world, {}, { env })).run({ workspace: "app" });
  expect((await world.paddock(["apply", session_id])).stderr).toContain("in a bucket, and none is set");
  expect(world.has("new.txt")).toBe(false);
  await world.paddock(["apply", session_id], { env });
  expect(world.has("new.txt")).toBe(true);
});

test("an agent's commits travel with its stage, and so do the files that only they have", async () => {
  const shared = { PADDOCK_DATABASE_URL: await newDatabase(), ...sharedKeys(), ...testBucket().env };
  const [one, two] = [new World({ "a.txt": "a\n" }, { git: true }), new World()];
  for (const world of [one, two]) Object.assign(world.env, shared);
  await one.stage(`echo passing > b.txt; ${commit("First")}; rm b.txt; echo c > c.txt; ${commit("Second")}`);
  const [{ id }] = await query(shared.PADDOCK_DATABASE_URL, "select id from sessions");
  await two.json(["apply", id, "--branch", "fix"]);
  expect(commitsOf(one, "fix")).toEqual(["First: A b.txt", "Second: D b.txt, A c.txt"]);
  expect(one.git("show", "fix~:b.txt")).toBe("passing\n");
});

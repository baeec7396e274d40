import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reach } from "../../src/app/folders/loan.ts";
import { readWhole, within } from "../../src/bucket/bucket.ts";
import { FolderCopy } from "../../src/bucket/folder/copy.ts";
import { storeFolder } from "../../src/bucket/folder/store.ts";
import { delegates, setAgents, TOP, useScripts } from "../support/children.ts";
import { bucketOf, testBucket } from "../support/cluster/s3.ts";
import { front, outageFor } from "../support/cluster/s3-front.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { eventually, gated, Served } from "../support/server.ts";
import { runWorkflow } from "../support/workflows.ts";
import { parseLines, World, writeFiles } from "../support/world.ts";

/** A user whose default agent reads `/mnt/data` and writes `/mnt/out`. */
async function setUp(objects = {}) {
  const { env } = testBucket();
  const root = `files-${randomUUID()}`;
  const bucket = bucketOf({ ...env, PADDOCK_S3_PREFIX: root });
  const put = (key, text) => bucket.put(key, Buffer.from(text));
  for (const [key, text] of Object.entries(objects)) await put(key, text);
  const world = new World();
  Object.assign(world.env, env, { PADDOCK_S3_RETRY_SECONDS: "0.2" });
  const bucket_folders = { data: { prefix: `${root}/data` }, out: { prefix: `${root}/out/`, mode: "write" } };
  setAgents(world, { default: { bucket_folders } });
  const contents = async (prefix = "out/") => {
    const found = {};
    for await (const { key } of bucket.list(prefix))
      found[key.slice(prefix.length)] = String(await readWhole(bucket, key, 1000));
    return found;
  };
  return { world, env, root, bucket, bucket_folders, put, contents };
}

const warningsOf = (run) =>
  run.ofType("notice").flatMap(({ level, message }) => (level === "warning" ? message : []));

test("a prefix is a folder with no credential inside, and only what changed moves", async () => {
  const objects = {
    "data/a/é b.txt": "one",
    "database/x": "beside",
    "out/old": "old",
    "out/same": "same",
    "out/hid": "hid",
  };
  const { world, env, root, contents, put } = await setUp(objects);
  writeFiles(world.base, { private: "the host's" });
  const run = await world.turn([
    runs("cat /mnt/data/a/*; ls /mnt/data; touch /mnt/data/x; env; cat /proc/*/environ /proc/*/cmdline"),
    runs(
      `cd /mnt/out; mkdir d; echo new >d/n; chmod 0 d/n d; rm old; ln -sf ${world.base}/private hid; mkfifo pipe`,
    ),
    DONE,
  ]);
  expect(run.result.status).toBe("completed");
  expect(run.outputs[0]).toMatch(/onea\n[\s\S]*Read-only file system|Read-only file system[\s\S]*onea\n/);
  for (const secret of [env.PADDOCK_S3_SECRET_ACCESS_KEY, "PADDOCK_S3", "beside"])
    expect(run.outputs[0]).not.toContain(secret);
  expect(JSON.stringify(run.model.requests[0].body)).toContain("/mnt/data: Read-only.");
  expect(await contents()).toEqual({ "d/n": "new\n", same: "same", hid: "hid" });
  expect(warningsOf(run)).toEqual([expect.stringContaining('"hid", "pipe"')]);
  const trail = await world.auditEntries();
  expect(JSON.stringify(trail.filter((line) => JSON.stringify(line).includes('"folder_call"')))).toContain(
    `"paths":["old","d/n"]`,
  );

  await put("data/b", "two");
  const next = await world.turn([runs("cat /mnt/data/b /mnt/out/hid"), DONE], ["--resume", run.result.id]);
  expect(next.outputs.at(-1)).toContain("twohid");
  expect(next.ofType("folder_result")).toMatchObject([
    { prefix: `${root}/data`, purpose: "read", files: 1 },
    { purpose: "write", files: 1 },
    { purpose: "store", files: 0 },
  ]);
});

test("an object that changed meanwhile is neither overwritten nor removed", async () => {
  const { world, put, contents } = await setUp({ "out/edited": "0", "out/removed": "0", "out/raced": "0" });
  let isRaced = false;
  await front(world, async ({ method, url }) => {
    if (method !== "PUT" || !url.endsWith("/out/raced") || isRaced) return;
    isRaced = true;
    await put("out/raced", "theirs");
  });
  const theirs = async () => {
    for (const name of ["edited", "removed", "made"]) await put(`out/${name}`, "theirs");
    return DONE;
  };
  const script = "cd /mnt/out; rm removed; for f in edited made raced free; do printf mine >$f; done";
  const run = await world.turn([runs(script), theirs]);
  const { conflicts } = run.ofType("folder_result").at(-1);
  expect(conflicts.map(({ path }) => path).sort()).toEqual(["edited", "made", "raced", "removed"]);
  const kept = conflicts.flatMap(({ kept_at }) => (kept_at ? [[kept_at, "mine"]] : []));
  expect(kept).toHaveLength(3);
  expect(await contents()).toEqual({
    ...Object.fromEntries([...kept, ...conflicts.map(({ path }) => [path, "theirs"])]),
    free: "mine",
  });
  expect(warningsOf(run)).toEqual([expect.stringContaining("paddock-conflicts/")]);
});

test("keys that no file can stand for are left out, and a folder past its limits moves nothing", async () => {
  const { world, root, contents } = await setUp({ "data/both/inner": "inner" });
  let objects = [
    "../up",
    "/absolute",
    "a//b",
    "not-utf8-%FF",
    "n".repeat(256),
    "x/".repeat(490).concat("x"),
    "both",
    "both/inner",
  ].map((key) => [key, 5]);
  await front(world, ({ url }, response) => {
    if (!url.includes("list-type") || !url.includes("data")) return false;
    const listed = objects.map(
      ([key, size]) =>
        `<Contents><Key>${root}/data/${key}</Key><Size>${size}</Size><ETag>e</ETag><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>`,
    );
    return response.end(
      `<ListBucketResult><EncodingType>url</EncodingType>${listed.join("")}</ListBucketResult>`,
    );
  });
  const run = await world.turn([
    runs("find /mnt/data -type f; cd /mnt/out; echo >small; truncate -s 3G big"),
    DONE,
  ]);
  expect(run.outputs[0].match(/^\/mnt.*/gm)).toEqual(["/mnt/data/both/inner"]);
  expect(warningsOf(run)).toEqual([expect.stringMatching(/"\.\.\/up", "\/absolute".* and 2 more/)]);
  expect(run.result.status).toBe("limit");
  expect(await contents()).toEqual({});
  const mended = await world.turn([runs("rm /mnt/out/big"), DONE], ["--resume", run.result.id]);
  expect([mended.result.status, await contents()]).toEqual(["completed", { small: "\n" }]);

  objects = [["huge", 3e9]];
  const refused = await world.turn([DONE]);
  expect([refused.result.status, refused.model.requests.length]).toEqual(["limit", 0]);
});

test("a turn waits out an outage, and what a cancel or a crash left unsent is stored by the next turn, or said to be lost", async () => {
  const { world, contents } = await setUp();
  const outage = await outageFor(world);
  outage.begin(({ method, url }) => method === "PUT" && url.includes("/out/"));
  await world.useModel([runs("echo 1 >/mnt/out/first"), DONE]);
  const waiting = world.start(["run", "--json", "Write."]);
  await eventually(() => waiting.printed().includes("waits for it"), true);
  outage.end();
  const result = parseLines((await waiting.finished).stdout).at(-1);
  expect(result.status).toBe("completed");
  const resume = ["--resume", result.id];
  const crash = async (command, signal = "SIGKILL") => {
    const stuck = gated(DONE);
    await world.useModel([runs(command), stuck]);
    const { child, finished } = world.start(["run", ...resume, "Go on."]);
    await stuck.reached;
    child.kill(signal);
    await finished;
  };
  await crash("echo 2 >/mnt/out/second", "SIGINT");
  await crash("echo 3 >/mnt/out/third");
  expect(await contents()).toEqual({ first: "1\n" });
  const next = await world.turn([DONE], resume);
  expect(warningsOf(next)).toContainEqual(expect.stringContaining("left 2 changes in /mnt/out"));
  const stored = { first: "1\n", second: "2\n", third: "3\n" };
  expect(await contents()).toEqual(stored);

  await crash("echo 4 >/mnt/out/fourth");
  for (const project of readdirSync(join(world.home, "projects")))
    rmSync(join(world.home, "projects", project, "bucket-folders"), { recursive: true });
  const elsewhere = await world.turn([DONE], resume);
  expect(warningsOf(elsewhere)).toContainEqual(expect.stringContaining("this machine lacks what it changed"));
  expect(await contents()).toEqual(stored);
});

test("children, steps and other runtimes write a folder, but not in plan mode or against a rule", async () => {
  const { world, bucket_folders, contents } = await setUp();
  const command = ["sh", "-c", "echo step >/mnt/out/step"];
  setAgents(world, {
    default: { agents: ["writer"] },
    writer: { bucket_folders },
    program: { runtime: "command", command, bucket_folders },
  });
  const delegate = async (flags) => {
    await useScripts(world, {
      [TOP]: [delegates("writer", "Write."), DONE],
      "Write.": [runs("echo child >/mnt/out/child"), DONE],
    });
    expect((await world.run([...flags, TOP])).result.status).toBe("completed");
  };
  await delegate(["--plan"]);
  world.setPolicy({ tools: { deny: ["bucket__out"] } });
  await delegate([]);
  expect(await contents()).toEqual({});
  world.setPolicy({});
  await delegate([]);
  await runWorkflow(world, { steps: [{ id: "write", agent: { name: "program", prompt: "Write." } }] });
  expect(await contents()).toEqual({ child: "child\n", step: "step\n" });
});

test("a folder needs standing or an allowance, and never reaches Paddock's own objects", async () => {
  const { world, env, root, bucket_folders, contents, put } = await setUp();
  await world.useModel([runs("echo served >/mnt/out/served"), DONE, runs("cp /mnt/data/new /mnt/out"), DONE]);
  world.write({ ".paddock/agents/cloned.yaml": JSON.stringify({ bucket_folders }) });
  const untrusted = await world.paddock(["run", "--agent", "cloned", "Go."]);
  expect([untrusted.code, untrusted.stderr]).toEqual([3, expect.stringContaining("sets bucket_folders")]);

  const allowance = [
    "--bucket-read",
    `${root}/data,${env.PADDOCK_S3_PREFIX}`,
    "--bucket-write",
    `${root}/out`,
  ];
  await world.json(["projects", "set", "shop", ...allowance]);
  const server = await Served.start(world);
  const [key, otherKey] = await Promise.all([server.key("admin", "shop"), server.key("admin", "other")]);
  const define = async (folders, as = key) => {
    const body = { definition: { bucket_folders: folders } };
    return (await server.request("PUT", "/api/definitions/filer", { key: as, body })).status;
  };
  expect(await define(bucket_folders, otherKey)).toBe(403);
  for (const folder of [
    { prefix: root },
    { prefix: `${root}/database` },
    { prefix: `${root}/data`, mode: "write" },
    { prefix: `${env.PADDOCK_S3_PREFIX}/sessions` },
  ]) {
    expect([folder, await define({ folder })]).toEqual([folder, 403]);
  }
  expect(await define({ folder: { prefix: `${root}/data/../other` } })).toBe(400);
  expect(await define(bucket_folders)).toBe(200);
  const turn = await server.run({ agent: "filer" }, { key });
  expect([turn.status, await contents()]).toEqual(["completed", { served: "served\n" }]);
  await put("data/new", "new");
  await server.next(turn, {}, { key });
  expect(await contents()).toEqual({ served: "served\n", new: "new" });
  await world.json(["projects", "set", "shop", "--no-bucket-write"]);
  const again = await server.request("POST", `/api/sessions/${turn.session_id}/turns`, {
    key,
    body: { prompt: "Again." },
  });
  expect(again.status).toBe(403);
  await server.stop();
});

test("a file that is swapped after it was looked at is not stored", async () => {
  const { world, bucket, contents } = await setUp();
  const copy = new FolderCopy(join(world.base, "copy"), "out/", reach);
  writeFiles(copy.root, { "inner/file": "same" });
  writeFiles(world.base, { "outside/file": "same" });
  const changes = await copy.changes();
  const store = () =>
    storeFolder(within(bucket, "out/"), copy, changes, { id: "id", signal: new AbortController().signal });
  const inner = join(copy.root, "inner");
  rmSync(inner, { recursive: true });
  symlinkSync(join(world.base, "outside"), inner);
  await expect(store()).rejects.toThrow("ENOTDIR");
  rmSync(inner);
  writeFiles(inner, { file: "else" });
  await expect(store()).rejects.toThrow("changed while");
  expect(await contents()).toEqual({});
  writeFiles(inner, { file: "same" });
  await store();
  expect(await contents()).toEqual({ "inner/file": "same" });
});

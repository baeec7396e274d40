import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { tryLock } from "../../src/store/locks.ts";
import { openStore } from "../../src/store/store.ts";
import { encodeHeader, paddingAfter } from "../../src/workspace/archive/blocks.ts";
import { call, calls, DONE, runs } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { filesOf, tarOf, upload } from "../support/workspaces.ts";
import { World } from "../support/world.ts";

test("one large file does not leave the other changes unreadable", async () => {
  const world = new World({ "z.js": "ok\n" });
  await world.stage(
    `yes | head -n ${LIMITS.reviewLines} > .0; echo evil > z.js; mkdir .paddock; echo {} > .paddock/a`,
  );
  const { files } = await world.json(["diff"]);
  expect(files.map(({ path, hunks }) => [path, hunks[0].kind, hunks[0].number])).toEqual([
    [".0", "whole", 1],
    [".paddock/a", "lines", 2],
    ["z.js", "lines", 3],
  ]);
});

test("an ignore file past the limit ignores nothing", async () => {
  const world = new World();
  const folder = (name, lines) =>
    `mkdir ${name}; yes 'a*' | head -n ${lines} > ${name}/.gitignore; touch ${name}/a`;
  await world.stage(`${folder("p", 10)}; ${folder("q", LIMITS.ignoreLines)}`);
  expect(await world.staged()).toEqual(["added p/.gitignore", "added q/.gitignore", "added q/a"]);
});

test("a file that was moved to too long a path is not deleted by an apply", async () => {
  const deep = Array(13).fill("d".repeat(240)).join("/");
  const world = new World({ precious: "The only copy." });
  await world.stage(`mkdir -p ${deep}; mv precious ${deep}/; touch other`);
  expect((await world.json(["apply"])).left_out).toContainEqual({ path: "precious", reason: "unsupported" });
  expect([world.has("precious"), world.has("other")]).toEqual([true, true]);
});

test("a link in a workspace's pattern is followed within the workspace, and tells nothing of the host", async () => {
  const script = [];
  const { server, world } = await serve(script);
  mkdirSync(join(world.base, "there"));
  const outAndBack = (name) => `${world.base}/${name}/${"../".repeat(world.base.split("/").length)}$PWD`;
  const statuses = [];
  for (const [name, target] of [
    ["there", outAndBack("there")],
    ["absent", outAndBack("absent")],
    ["inside", "."],
  ]) {
    script.push(runs(`ln -s ${target} l`), DONE);
    await upload(
      server,
      name,
      tarOf([".paddock/policy.yaml", 'files: { deny: ["/l/flag"] }'], ["flag", "x"]),
    );
    await server.ok("POST", `/api/sessions/${(await server.run({ workspace: name })).session_id}/apply`, {});
    statuses.push((await filesOf(server, `/api/workspaces/${name}`).read("flag")).status);
  }
  expect(statuses).toEqual([200, 200, 404]);
});

test("an archive's extended headers are bounded", async () => {
  const { server } = await serve([]);
  const header = (records) => {
    const body = Buffer.from("6 a=b\n".repeat(records));
    return [
      encodeHeader({ path: "h", type: "ExtendedHeader", size: body.length }),
      body,
      paddingAfter(body.length),
    ];
  };
  const send = async (name, headers) => {
    const body = Buffer.concat([...headers.flat(), tarOf(["a", "x"])]);
    return (await server.request("POST", `/api/workspaces/${name}/archive`, { body })).status;
  };
  expect(await send("few", [header(3)])).toBe(201);
  expect(await send("records", [header(LIMITS.archiveHeaderRecords + 1)])).toBe(400);
  expect(await send("headers", Array(LIMITS.archiveHeaders + 1).fill(header(1)))).toBe(400);
});

test("a session's cap gives way to a stricter policy, and a change of metadata undoes no turn's terms", async () => {
  const { server, world } = await serve([DONE, DONE, DONE]);
  const first = await server.run({ max_steps: 20 });
  world.setPolicy({ limits: { max_steps: 10 } });
  expect((await server.next(first)).status).toBe("completed");

  // While this process holds the session, the turn waits with its terms unwritten.
  const store = await openStore(world.home, world.env.PADDOCK_DATABASE_URL);
  const lock = await tryLock(store, `session ${first.session_id}`);
  const turn = server.next(first, { mode: "read_only" });
  await server.ok("GET", "/api/me");
  const update = server.ok("POST", `/v1/agents/sessions/${first.session_id}`, { metadata: { a: "b" } });
  await server.ok("GET", "/api/me");
  await lock.release();
  await store.destroy();
  await Promise.all([turn, update]);
  expect(await server.ok("GET", `/api/sessions/${first.session_id}`)).toMatchObject({
    mode: "read_only",
    metadata: { a: "b" },
  });
});

test("leave for the session outlasts a cancelled wait, and is not logged as withdrawn", async () => {
  const both = calls(call("shell", { command: "touch a" }), call("shell", { command: "touch b" }));
  const { server } = await serve([both], { policy: { tools: { ask: ["shell"] } } });
  const { approvals, session_id } = await server.run();
  await server.ok("POST", `/api/approvals/${approvals[0].id}/answer`, { approved: true, for_session: true });
  const { turn } = await server.ok("POST", `/api/sessions/${session_id}/cancel`);
  const { data } = await server.ok("GET", `/api/sessions/${session_id}/events?after=${turn.first_seq}`);
  expect(Object.fromEntries(data.map(({ id, type }) => [id, type]))).toMatchObject({
    [approvals[0].id]: "approval_answered",
    [approvals[1].id]: "approval_withdrawn",
  });
});

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { Served, serve } from "../support/server.ts";
import { filesOf, link, tarOf, upload } from "../support/workspaces.ts";
import { writeFiles } from "../support/world.ts";

const denying = (...deny) => [".paddock/policy.yaml", JSON.stringify({ files: { deny } })];

test("a pattern that would backtrack without end is matched, in a .gitignore and in a policy", async () => {
  const [deep, long] = ["a/".repeat(40), "a".repeat(60)];
  const script = `echo '${"**/a/".repeat(12)}b' > .gitignore; mkdir -p ${deep}; touch ${deep}b ${deep}c`;
  const { server } = await serve([runs(script), DONE]);
  const diff = await server.ok("GET", `/api/sessions/${(await server.run()).session_id}/diff`);
  expect(diff.files.map(({ path }) => path)).toEqual([".gitignore", `${deep}c`]);

  await upload(server, "w", tarOf(denying(`${"*a".repeat(14)}*b`), [long, ""], [`${long}b`, ""]));
  const files = filesOf(server, "/api/workspaces/w");
  expect([(await files.read(long)).status, (await files.read(`${long}b`)).status]).toEqual([200, 404]);
});

test("a workspace's policy file is read within the workspace", async () => {
  let shown = "";
  const { server, world, model } = await serve([() => runs(`cat ${shown}/a.txt top.txt`), DONE]);
  shown = join(world.base, "shown");
  mkdirSync(shown);
  writeFileSync(join(shown, "a.txt"), "of the host");
  writeFiles(world.home, { "policy.yaml": JSON.stringify({ files: { mount: [shown] } }) });
  await upload(server, "w", tarOf(denying(`${shown}/**/*.txt`, "/top.txt"), ["top.txt", "denied text"]));
  await server.run({ workspace: "w" });
  expect(model.toolOutputs()[0]).toContain("of the host");
  expect(model.toolOutputs()[0]).not.toContain("denied text");

  const links = [
    link(".paddock/policy.yaml", join(shown, "a.txt")),
    link(".paddock/policy.yaml", join(shown, "absent.txt")),
    link(".paddock", shown),
    link(".paddock", join(shown, "absent")),
  ];
  const replies = new Set();
  for (const [index, entry] of links.entries()) {
    await upload(server, `w${index}`, tarOf(entry));
    const { status, text } = await server.request("GET", `/api/workspaces/w${index}/files`);
    replies.add(`${status} ${JSON.parse(text).error?.message.replace(/\S*\.paddock/, "")}`);
  }
  expect([...replies]).toEqual([expect.stringMatching(/^4.*a link/)]);
});

test("a request cannot lift the built-in limit on steps", async () => {
  const { server, world } = await serve([]);
  const ask = (max_steps) => server.request("POST", "/api/sessions", { body: { max_steps } });
  expect((await ask(LIMITS.defaultSteps)).status).toBe(201);
  expect((await ask(LIMITS.defaultSteps + 1)).text).toContain(
    "above the limit of 1000 in the built-in policy",
  );
  await upload(server, "default", tarOf([".paddock/policy.yaml", "limits: { max_steps: 5000 }"]));
  expect((await ask(2000)).text).toContain("above the limit of 1000");
  writeFiles(world.home, { "policy.yaml": "limits: { max_steps: 3000 }" });
  expect((await ask(2000)).status).toBe(201);
});

test("a runner removes only its own sessions, and lists approvals only by session", async () => {
  const { server } = await serve([DONE, DONE]);
  const keyWith = async (role) => (await server.ok("POST", "/api/keys", { name: role, roles: [role] })).key;
  const [maker, other, editor, approver] = await Promise.all(
    ["runner", "runner", "editor", "approver"].map(keyWith),
  );
  const status = async (key, method, path) => (await server.request(method, path, { key })).status;
  const turn = await server.run({}, { key: maker });
  await server.next(turn, { max_steps: 5 }, { key: other });
  const id = turn.session_id;
  await server.ok("PATCH", `/api/sessions/${id}`, { metadata: {} }, { key: other });

  expect(await status(other, "GET", "/api/approvals?all=true")).toBe(403);
  expect(await status(maker, "GET", `/api/approvals?session_id=${id}`)).toBe(200);
  expect(await status(approver, "GET", "/api/approvals")).toBe(200);
  expect(await status(other, "DELETE", `/api/sessions/${id}`)).toBe(403);
  expect(await status(other, "DELETE", `/v1/agents/sessions/${id}`)).toBe(403);
  expect(await status(maker, "DELETE", `/api/sessions/${id}`)).toBe(204);
  const second = await server.ok("POST", "/api/sessions", {}, { key: maker });
  expect(await status(editor, "DELETE", `/api/sessions/${second.id}`)).toBe(204);
});

test("under a lock, only trusted agent files of the server's folder are served", async () => {
  const files = { ".paddock/agents/trusted.yaml": "instructions: Trusted." };
  const { server, world } = await serve([], { files });
  await world.paddock(["trust", "--yes"]);
  writeFiles(world.home, { "agents/operators.yaml": "instructions: The operator's." });
  writeFiles(world.project, {
    ".paddock/agents/added.yaml": "instructions: Added.",
    ".paddock/agents/operators.yaml": "instructions: In its place.",
  });
  const start = async (on, agent) => (await on.request("POST", "/api/sessions", { body: { agent } })).status;
  expect(await start(server, "added")).toBe(201);
  await server.stop();

  for (const lock of ["lock_definitions", "lock_commands"]) {
    writeFiles(world.project, files);
    const locked = await Served.start(world, { [lock]: true });
    const { data } = await locked.ok("GET", "/api/definitions");
    expect(data.map(({ definition }) => definition.instructions)).toEqual([
      undefined,
      "The operator's.",
      "Trusted.",
    ]);
    expect([await start(locked, "added"), await start(locked, "trusted")]).toEqual([404, 201]);
    writeFiles(world.project, { ".paddock/agents/trusted.yaml": "instructions: Changed." });
    expect(await start(locked, "trusted")).toBe(403);
    await locked.stop();
  }
});

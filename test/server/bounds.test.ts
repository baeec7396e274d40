import { execFileSync } from "node:child_process";
import { request } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Effort } from "../../src/workspace/review/effort.ts";
import { editsBetween } from "../../src/workspace/review/line-edits.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { eventually, serve } from "../support/server.ts";
import { tarOf, upload } from "../support/workspaces.ts";

test("unfinished bodies take only their project's share, and a small body is always read", async () => {
  const { server } = await serve([]);
  const key = await server.key("runner", "shop");
  const headers = { authorization: `Bearer ${key}`, "content-length": LIMITS.requestBytes };
  for (let count = 0; count < LIMITS.projectPendingBodyBytes / LIMITS.requestBytes; count++) {
    const held = request(`${server.url}/api/sessions`, { method: "POST", headers }).on("error", () => {});
    onTestFinished(() => held.destroy());
    await new Promise((resolve) => held.write(Buffer.alloc(LIMITS.requestBytes - 1, " "), resolve));
  }
  // Once it has all been read, so that a probe cannot be what crowds one of them out.
  await server.ok("POST", "/api/sessions", "{}".padEnd(LIMITS.requestBytes));
  const send = async (bytes, options = {}) =>
    (await server.request("POST", "/api/sessions", { body: "{}".padEnd(bytes), ...options })).status;
  await eventually(() => send(LIMITS.smallBodyBytes + 1, { key }), 429);
  expect(await send(LIMITS.smallBodyBytes, { key })).toBe(201);
  expect(await send(LIMITS.smallBodyBytes + 1)).toBe(201);
});

test("past a review's limit a file is one whole hunk, alike in the diff, the patch, the CLI and apply", async () => {
  const script = "for name in a b c; do yes $name | head -n 200000 > $name; done; echo small > d";
  const huge = "for name in e f; do truncate -s 33M $name; done";
  const { server, world } = await serve([runs(script), DONE, runs(huge), DONE], {
    git: true,
    files: { x: "" },
  });
  const turn = await server.run({ workspace: "app" });
  const at = `/api/sessions/${turn.session_id}`;
  const { files } = await server.ok("GET", `${at}/diff`);
  expect(files.map(({ hunks }) => hunks.map(({ kind }) => kind).join())).toEqual([
    "lines",
    "lines",
    "whole",
    "lines",
  ]);
  expect((await world.json(["diff", turn.session_id])).files).toEqual(files);
  const input = (await server.request("GET", `${at}/patch`)).text;
  expect(input.match(/GIT binary patch/g)).toHaveLength(1);
  execFileSync("git", ["apply", "--check"], { cwd: world.project, input });
  expect((await server.ok("POST", `${at}/apply`, { hunks: [3] })).applied).toEqual(["c"]);
  expect(world.read("c")).toBe("c\n".repeat(200_000));

  await server.next(turn);
  expect((await server.request("GET", `${at}/patch`)).status).toBe(413);
});

test("the files of one review share its comparisons", () => {
  const [before, after] = [
    ["a", "b", "c"],
    ["x", "b", "y"],
  ];
  const effort = new Effort();
  expect(editsBetween(before, after, effort)).toHaveLength(2);
  const lines = Array.from({ length: LIMITS.diffEditLines }, (_, index) => `${index}`);
  for (let file = 0; file < 3; file++) editsBetween(lines, lines.toReversed(), effort);
  expect(editsBetween(before, after, effort)).toEqual([{ start: 0, end: 3, lines: after }]);
});

test("an archive's paths have a greatest depth", async () => {
  const { server } = await serve([]);
  const ofDepth = (depth) => tarOf([`${"a/".repeat(depth - 1)}f`, ""]);
  expect((await upload(server, "over", ofDepth(LIMITS.archiveDepth + 1))).text).toContain("names deep");
  expect((await upload(server, "within", ofDepth(LIMITS.archiveDepth))).status).toBe(201);
});

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { sql } from "../audit/support.ts";
import { DONE, runs } from "../support/scripted-model.ts";
import { connectTo, openIn } from "../support/sdk.ts";
import { put } from "../support/served-runs.ts";
import { Served, serve } from "../support/server.ts";
import { storeSecrets } from "../support/vault.ts";
import { writeFiles } from "../support/world.ts";

const projectOf = (server, apiKey) => connectTo(server.url, { apiKey }).project;

test("a runner learns what it can name, and no instruction or step", async () => {
  const { server } = await serve([]);
  const definition = { description: "Fixes.", instructions: "kingfisher" };
  await server.ok("PUT", "/api/definitions/fixer", { definition });
  const inputs = { issue_id: { type: "integer", default: 7 } };
  await put(server, "triage", { inputs, steps: [{ id: "a", set: "kingfisher" }] }, { workspace: "app" });
  expect(await projectOf(server, await server.key("runner")).choices()).toEqual({
    agents: [{ name: "default" }, { name: "fixer", description: "Fixes." }],
    workspaces: [{ name: "app" }],
    workflows: [{ name: "triage", inputs, workspace: "app", takesWorkspace: true }],
    hasMore: false,
  });
});

test("a key reads the rules that the command line shows, without the host's paths", async () => {
  const files = {
    ".paddock/policy.yaml": "tools:\n  deny: [web_fetch]\nfiles:\n  mount: [/srv/kingfisher]\n",
  };
  const { server, world } = await serve([], { files });
  const [data, closed] = [join(world.base, "data"), join(world.project, "closed")];
  mkdirSync(data);
  const policy = { tools: { ask: ["shell(git push*)"] }, files: { mount: [data], deny: [closed] } };
  writeFiles(world.home, {
    "policy.yaml": JSON.stringify(policy),
    "agents/filed.yaml": "policy: { tools: { deny: [glob] } }",
  });
  const project = projectOf(server, await server.key("viewer"));
  const where = { workspace: "app" };
  const shown = await project.rules(where);
  const checked = await world.json(["policy", "check"]);
  expect(shown.rules.map(({ key }) => key)).toEqual(checked.rules.map(({ key }) => key));
  expect(shown.rules).toEqual(
    expect.arrayContaining([
      { key: "tools.ask", value: "shell(git push*)", source: "the operator's policy:1" },
      { key: "tools.deny", value: "web_fetch", source: ".paddock/policy.yaml:2" },
      { key: "files.mount", value: null, source: "the operator's policy:1" },
    ]),
  );
  expect(shown.warnings).toEqual([expect.stringContaining("not trusted")]);

  const push = await project.explain("shell(ls && git push)", where);
  expect(push).toMatchObject({ verdict: "ask", rule: "shell(git push*)", source: "the operator's policy:1" });
  expect(push.parts.map(({ verdict }) => verdict)).toEqual(["allow", "ask"]);
  const read = await project.explain("read_file closed/a", where);
  const glob = await project.explain("glob", { agent: "filed" });
  expect([read.verdict, glob.verdict, glob.source]).toEqual(["deny", "deny", "the file of agent filed:1"]);
  expect(JSON.stringify([shown, push, read, glob])).not.toContain(world.base);
  for (const action of [`read_file ${closed}`, "read_file ../x", "model replay:/x", "", "nonsense x"]) {
    expect((await server.request("POST", "/api/policy/explain", { body: { action } })).status, action).toBe(
      400,
    );
  }

  await server.ok("PUT", "/api/policy", { policy: { network: { allow: ["own.example.com"] } } });
  expect((await project.explain("own.example.com:443")).verdict).toBe("allow");
  const other = projectOf(server, await server.key("viewer", "other"));
  expect((await other.explain("own.example.com:443")).verdict).toBe("deny");
  await expect(other.rules(where)).rejects.toMatchObject({ code: "not_found" });
  expect((await (await openIn(world)).project.rules()).rules).toEqual(checked.rules);
});

test("a policy that cannot be read tells a key no path of the host", async () => {
  const { server, world } = await serve([], { files: { ".paddock/policy.yaml": "tools: 5" } });
  const project = projectOf(server, await server.key("viewer"));
  const failures = async (where) => {
    const asked = [project.rules(where), project.caps(where), project.explain("glob", where)];
    return Promise.all(asked.map((each) => each.catch(({ message }) => message)));
  };
  const thrice = (pattern) => Array(3).fill(expect.stringMatching(pattern));
  expect(await failures({ workspace: "app" })).toEqual(thrice(/^\.paddock\/policy\.yaml:1/));
  writeFiles(world.home, { "policy.yaml": "kingfisher: 5" });
  expect(await failures({})).toEqual(thrice(/^The rules cannot be read[^/]*$/));
  expect((await server.stop()).stderr).toContain("kingfisher");
});

test("the list of changes goes on past a page of sessions that have none", async () => {
  const { server, world } = await serve([runs("touch a"), DONE]);
  const { session_id: id } = await server.run();
  const columns = "id, project, kind, title, status, cancel_requested, created_at, updated_at, tenant, setup";
  const copied = { id: "'empty' || n", created_at: "'2999-01-01T00:00:00.000Z'" };
  sql(
    world,
    `with recursive numbers(n) as (select 0 union all select n + 1 from numbers where n < ${LIMITS.stagedScanSessions})
     insert into sessions (${columns})
     select ${columns.split(", ").map((name) => copied[name] ?? name)} from numbers, sessions`,
  );
  expect(await server.ok("GET", "/api/changes")).toMatchObject({ data: [], has_more: true });
  expect(
    await projectOf(server, await server.key("editor"))
      .changes()
      .toArray(),
  ).toMatchObject([{ id }]);
});

test("a project reads its caps and its secrets' names, and nothing of another's", async () => {
  // It costs 60 cents.
  const costly = { ...DONE, usage: { prompt_tokens: 0, completion_tokens: 60_000, total_tokens: 60_000 } };
  const policy = { limits: { daily_cost_usd: 50, max_cost_usd: 5 } };
  const { server, world } = await serve([costly, costly], { policy });
  const key = await server.key("admin", "shop");
  await storeSecrets(world, { SHOP_KEY: "a-value-of-the-shop", OTHER_KEY: "a-value-of-another" });
  await world.paddock(["projects", "set", "shop", "--daily-cost-usd", "9", "--secrets", "SHOP_KEY,UNSET"]);
  await server.run({}, { key });
  await server.run();
  const project = projectOf(server, key);
  const operators = expect.stringMatching(/^the operator's policy:\d+$/);
  const allowance = "the allowance of project shop: limits.daily_cost_usd";
  expect(await project.caps()).toMatchObject({
    today: { costUsd: 0.6 },
    daily: [
      { value: 9, source: allowance, shared: false, spentUsd: 0.6, reservedUsd: 0 },
      { value: 50, source: operators, shared: true, spentUsd: null, reservedUsd: null },
    ],
    session: [{ setting: "max_cost_usd", value: 5, source: operators }],
  });
  expect(await project.secrets()).toEqual([
    { name: "SHOP_KEY", set: true },
    { name: "UNSET", set: false },
  ]);
  expect((await server.ok("GET", "/api/secrets")).data).toEqual([]);
});

test("one check of the trail serves every project, and its fault names nothing of another's", async () => {
  const { server, world } = await serve([DONE, DONE]);
  const key = await server.key("admin", "shop");
  const theirs = await server.run();
  await server.run({}, { key });
  await server.stop();
  const verified = (on, options = {}) =>
    vi.waitFor(
      async () => {
        const reply = await connectTo(on.url, options).audit.verify();
        expect(reply.checking).toBe(false);
        return reply.result;
      },
      { timeout: 30_000 },
    );
  const second = await Served.start(world);
  const own = await connectTo(second.url, { apiKey: key }).audit.list().toArray();
  const sound = await verified(second, { apiKey: key });
  expect(sound).toMatchObject({ ok: true, entries: own.length, problem: null });
  expect(sound.lastCheckpoint.seq).toBeGreaterThan(0);
  expect((await verified(second)).checkedAt).toBe(sound.checkedAt);
  await second.stop();

  sql(world, `delete from events where session_id = '${theirs.session_id}'`);
  const { problem } = JSON.parse((await world.paddock(["audit", "verify", "--json"])).stdout);
  expect(problem.message).toContain(theirs.session_id);
  const broken = await verified(await Served.start(world), { apiKey: key });
  expect(broken).toMatchObject({ ok: false, problem: { entry: problem.entry ?? null } });
  expect(JSON.stringify(broken)).not.toContain(theirs.session_id);
});

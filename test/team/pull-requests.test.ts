import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { expectProblem } from "../support/expectations.ts";
import { answer, FORGE_TOKEN, startForge } from "../support/forges/forge.ts";
import { DONE, runs, says } from "../support/scripted-model.ts";
import { connectTo, failureOf, openIn } from "../support/sdk.ts";
import { settled, startSteps } from "../support/served-runs.ts";
import { Served } from "../support/server.ts";
import { cel, workflow, writeWorkflow } from "../support/workflows.ts";
import { World, writeFiles } from "../support/world.ts";

const EDIT = "echo two > a.txt";
const isCreation = ({ method, url }) => method === "POST" && url.includes("/api/");

async function hosted(api, path = undefined) {
  const world = new World({ "a.txt": "one\n" }, { git: true });
  const forge = await startForge(api);
  return { world, forge, remote: forge.host(world, path) };
}

test("a shallow clone over SSH gets a draft merge request from its fork, though the first try is killed", async () => {
  const { world, forge, remote: upstream } = await hosted("gitlab", "group/sub/app");
  upstream.commit({ "b.txt": "b\n" });
  const fork = forge.repository("me/app");
  fork.git("pull", "-q", upstream.folder, "main");
  rmSync(world.path(".git"), { recursive: true });
  rmSync(world.path("a.txt"));
  world.git("clone", "-q", "--depth", "1", "--origin", "upstream", `file://${upstream.folder}`, ".");
  world.git("remote", "set-url", "upstream", "ssh://git@lab.example:2222/group/sub/app.git");
  world.git("remote", "add", "origin", "git@lab.example:me/app.git");
  world.configure({
    forges: { "lab.example": { api: "gitlab", base_url: forge.origin, token_secret: "LAB" } },
  });
  await world.paddock(["secrets", "set", "LAB"], { stdin: FORGE_TOKEN });
  // Git sends a pack of over a megabyte in chunks.
  await world.stage(`${EDIT}; git commit -qam "Count on"; head -c 1200000 /dev/urandom > large`);

  const flags = ["apply", "--pr", "--branch", "fix/count", "--title", "Count", "--draft", "--refs", "3,#4"];
  const first = world.start(flags);
  forge.intercept = (request, _, serve) =>
    isCreation(request) && serve().then(() => first.child.kill("SIGKILL"));
  await first.finished;
  forge.intercept = () => false;
  const second = await world.paddock(flags);
  expect(second.stdout).toContain(`Already open: ${forge.origin}/group/sub/app/-/merge_requests/1`);
  expect(forge.pulls).toMatchObject([
    { title: "Draft: Count", source: { id: 2 }, target: { id: 1 }, base: "main" },
  ]);
  expect(forge.pulls[0].body).toMatch(/^Refs #3\nRefs #4\n/);
  expect(fork.git("log", "--format=%s", "main..fix/count")).toMatch(/\nCount on$/);
  expect(upstream.branches()).toEqual(["main"]);
  expect(await world.staged()).toEqual([]);
});

test("with no terminal, a rule that asks exits 5, and the same command opens it once that is answered", async () => {
  const { world, forge } = await hosted("github");
  await world.stage(EDIT);
  world.setPolicy({ tools: { ask: ["open_pull_request"] } });
  const asked = await world.paddock(["apply", "--pr"]);
  expectProblem(asked, 5, "waits for the approval");
  expect(forge.pulls).toEqual([]);
  await world.paddock(["approvals", "approve", asked.stderr.match(/approvals approve (\w+)/)[1]]);
  expect(await world.paddock(["apply", "--pr"])).toMatchObject({ code: 0 });
  expect(forge.pulls).toHaveLength(1);
});

test("flags that need --pr, a missing token and an untrusted certificate each say so, and make nothing", async () => {
  const { world, forge } = await hosted("github");
  await world.stage(EDIT);
  const failure = (code, text) => ({ code, stderr: expect.stringContaining(text) });
  const apply = (env) => world.paddock(["apply", "--pr"], { env });
  expect(await world.paddock(["apply", "--draft"])).toMatchObject(
    failure(2, "--draft has no effect without --pr"),
  );
  expect(await apply({ FORGE_TOKEN: "" })).toMatchObject(failure(2, "set the variable FORGE_TOKEN"));
  expect(await apply({ NODE_EXTRA_CA_CERTS: "", NODE_TLS_REJECT_UNAUTHORIZED: "0" })).toMatchObject(
    failure(1, "certificate"),
  );
  expect(forge.requests).toEqual([]);
  expect(world.git("branch", "--format=%(refname:short)")).toBe("main\n");
  expect(world.read("a.txt")).toBe("one\n");
});

test.each(["github", "gitlab"])(
  "on %s, each failure says why and keeps the work for the next try",
  async (api) => {
    const { world, forge, remote } = await hosted(api);
    await world.useModel([runs(EDIT), DONE, runs("echo 3 > a.txt"), DONE]);
    const { server, sessions, id } = await served(world, forge);
    const fails = async (options, code, text) =>
      expect(await failureOf(sessions.openPullRequest(id, options))).toMatchObject({
        code,
        message: expect.stringMatching(text),
      });
    const once = (isWanted, respond) => {
      forge.intercept = (request, response, serve) => {
        if (!isWanted(request)) return false;
        forge.intercept = () => false;
        respond(response, serve);
        return true;
      };
    };

    once(Boolean, (response) => response.destroy());
    await fails({}, "forge_failed", /The request to 127\S+ failed/);
    once(Boolean, (response) => answer(response, 401, { message: "Bad credentials" }));
    await fails({}, "forge_failed", /did not accept the token: Bad credentials/);
    expect(world.git("branch", "--format=%(refname:short)")).toBe("main\n");

    // A plain push would move it forward.
    remote.git("branch", "release");
    await fails({ branch: "release" }, "conflict", /already has a branch named release/);
    expect(remote.git("rev-parse", "release")).toBe(remote.git("rev-parse", "main"));
    await fails({ branch: "main" }, "conflict", /The branch main already exists/);
    await fails({ branch: "a..b" }, "invalid_request", /cannot be a branch's name/);
    await fails({ digest: "stale" }, "conflict", /no longer those/);

    writeFiles(remote.folder, {
      ".git/hooks/pre-receive": "#!/bin/sh\necho Commits must be signed.\nexit 1\n",
    });
    await fails({}, "forge_failed", /was rejected: Commits must be signed.*pre-receive hook declined/);
    rmSync(`${remote.folder}/.git/hooks/pre-receive`);
    await fails({ base: "ab/sent" }, "forge_failed", /answered 422: .*base invalid|has no branch ab\/sent/);

    const prefix = api === "github" ? "x-ratelimit" : "ratelimit";
    const spent = {
      [`${prefix}-remaining`]: "0",
      [`${prefix}-reset`]: `${Math.floor(Date.now() / 1000) + 3600}`,
    };
    once(isCreation, (response) => answer(response, api === "github" ? 403 : 429, {}, spent));
    await fails({}, "forge_failed", /rate limit/);
    expect(forge.requests.at(-1).method).toBe("POST");
    expect((await sessions.diff(id)).files).toHaveLength(1);

    // A short wait is sat out, and then the reply is lost.
    once(isCreation, (response) => {
      answer(response, 429, { message: "You have exceeded a secondary rate limit." }, { "retry-after": "0" });
      once(isCreation, (lost, serve) => serve().then(() => lost.destroy()));
    });
    const both = await Promise.all([sessions.openPullRequest(id), sessions.openPullRequest(id)]);
    expect(both.map(({ opened }) => opened).sort()).toEqual([false, true]);
    forge.pulls[0].state = "merged";
    remote.git("branch", "-D", both[0].branch);
    expect(await sessions.openPullRequest(id)).toMatchObject({ number: 1, state: "merged", opened: false });
    expect(forge.pulls).toHaveLength(1);
    expect(remote.branches()).toEqual(["main", "release"]);

    // Later work under the same name is not taken for that of the merged one.
    world.git("branch", "-D", both[0].branch);
    await server.next({ session_id: id });
    once(isCreation, (response) => answer(response, 502, { message: "Bad Gateway" }));
    await fails({}, "forge_failed", /answered 502/);
    expect(await sessions.openPullRequest(id)).toMatchObject({ number: 2, state: "open", opened: true });
  },
);

/** A server whose project `default` has a token, and a session with work. */
async function served(world, forge) {
  const entry = { api: forge.api, token_env: "FORGE_TOKEN", project_secrets: { default: "OF_DEFAULT" } };
  world.configure({ forges: { [forge.address]: entry } });
  world.setPolicy({ network: { allow: [forge.address] } });
  await world.paddock(["secrets", "set", "OF_DEFAULT"], { stdin: FORGE_TOKEN });
  const server = await Served.start(world, {
    workspaces: { app: { path: world.project, projects: ["default", "b"] } },
  });
  const { session_id: id } = await server.run({ workspace: "app" });
  return { server, id, sessions: connectTo(server.url).sessions };
}

test("a server's project uses only its own token, at a public address, once an approver has seen the card", async () => {
  const { world, forge, remote } = await hosted("github");
  const script = [
    runs(EDIT),
    says("I counted."),
    runs(EDIT),
    DONE,
    runs(EDIT),
    DONE,
    runs("echo 3 > a.txt"),
    says("I counted."),
  ];
  const model = await world.useModel(script);
  const { server, id, sessions } = await served(world, forge);
  const open = (session, options = {}) =>
    server.request("POST", `/api/sessions/${session}/pull-request`, { body: {}, ...options });

  const key = await server.key("admin", "b");
  const theirs = await server.run({ workspace: "app" }, { key });
  expect((await open(theirs.session_id, { key })).body.error.message).toMatch(/The project has no token/);
  await server.ok("POST", "/api/workspaces", { name: "empty" });
  const homeless = await server.run({ workspace: "empty" });
  expect((await open(homeless.session_id)).status).toBe(400);
  world.setPolicy({});
  expect((await open(id)).body.error.message).toMatch(/Denied by policy.*loopback/);
  expect(forge.requests).toEqual([]);

  world.setPolicy({ network: { allow: [forge.address] }, tools: { ask: ["open_pull_request"] } });
  const questions = async () => (await server.ok("GET", "/api/approvals")).data;
  for (const _ of [1, 2]) expect((await open(id)).body.error.code).toBe("waiting");
  const [card, ...more] = await questions();
  expect(more).toEqual([]);
  const into = `${forge.origin}/acme/app`;
  expect(card).toMatchObject({ effect: "acts", input: { into, summary: "I counted.", files: ["a.txt"] } });
  await server.ok("POST", `/api/approvals/${card.id}/answer`, { approved: true, for_session: true });

  // That answer was for other changes, though with the same files and the same summary.
  await server.next({ session_id: id });
  expect(JSON.stringify(model.requests.at(-1).body.messages)).not.toContain("pull_request");
  expect((await open(id)).body.error.code).toBe("waiting");
  expect(forge.requests).toEqual([]);
  await server.ok("POST", `/api/approvals/${(await questions())[0].id}/answer`, { approved: true });
  const { branch } = await sessions.openPullRequest(id);
  expect(remote.git("show", `${branch}:a.txt`)).toBe("3");

  world.setPolicy({ network: { allow: [forge.address] } });
  world.git("config", "--global", "http.sslCAInfo", forge.authority.file);
  const url = remote.url.replace("://", `://git:${FORGE_TOKEN}@`);
  await server.ok("POST", "/api/workspaces", { name: "cloned", source: { type: "git", url } });
  const steps = [
    { id: "edit", run: EDIT },
    { id: "offer", needs: ["edit"], tool: { name: "open_pull_request", with: { branch: "from-clone" } } },
  ];
  expect(await settled(server, await startSteps(server, steps, { workspace: "cloned" }))).toMatchObject({
    status: "completed",
  });
  expect(forge.pulls.at(-1)).toMatchObject({ number: 2, branch: "from-clone", base: "main" });
});

test("branches that were made earlier each get their own card, and their own pull request", async () => {
  const { world, forge } = await hosted("github");
  await world.useModel([runs(EDIT), DONE, runs("echo b > b.txt"), DONE]);
  const { server, id, sessions } = await served(world, forge);
  world.setPolicy({ network: { allow: [forge.address] }, tools: { ask: ["open_pull_request"] } });
  async function offer(branch) {
    await sessions.createBranch(id, { branch });
    expect((await failureOf(sessions.openPullRequest(id, { branch }))).code).toBe("waiting");
    const [card] = (await server.ok("GET", "/api/approvals")).data;
    await server.ok("POST", `/api/approvals/${card.id}/answer`, { approved: true });
    return { files: card.input.files, ...(await sessions.openPullRequest(id, { branch })) };
  }
  const first = await offer("one");
  await server.next({ session_id: id });
  expect([first, await offer("two")]).toMatchObject([
    { files: ["a.txt"], number: 1, branch: "one" },
    { files: ["b.txt"], number: 2, branch: "two" },
  ]);
});

test("the SDK makes a branch in its own process, unless the rules deny that", async () => {
  const world = new World(
    { "a.txt": "one\n" },
    { git: true, policy: { tools: { deny: ["create_branch"] } } },
  );
  await world.useModel([runs(EDIT), DONE]);
  const turn = await (await openIn(world)).run("Count.", { workspace: "." });
  expect((await failureOf(turn.createBranch())).code).toBe("refused");
  expect((await world.paddock(["apply", turn.sessionId, "--branch", "two"])).code).toBe(3);
  world.setPolicy({});
  expect(await turn.createBranch({ branch: "two" })).toMatchObject({ created: true, applied: ["a.txt"] });
  expect([world.git("show", "two:a.txt"), world.read("a.txt")]).toEqual(["two\n", "one\n"]);
});

test("a workflow's step needs trust, waits for its approval, and after a crash for a person's choice", async () => {
  const { world, forge, remote } = await hosted("github");
  world.setPolicy({ tools: { ask: ["open_pull_request"] } });
  const given = { title: cel("steps.edit.output.stdout"), closes: [cel("3 + 4")] };
  const file = writeWorkflow(world, {
    steps: [
      { id: "early", run: "echo b > b.txt" },
      { id: "keep", needs: ["early"], tool: { name: "create_branch", with: { branch: "early" } } },
      { id: "edit", needs: ["keep"], run: `${EDIT}; echo x > .envrc; echo 'Fixes #9 for @all'` },
      { id: "offer", needs: ["edit"], tool: { name: "open_pull_request", with: given } },
    ],
    outputs: { url: cel("steps.offer.output.url"), early: cel("steps.keep.output.commit") },
  });
  expect(await workflow(world, ["run", file])).toMatchObject({ code: 3 });
  const { stdout: shown } = await world.paddock(["trust", "--yes"]);
  expect(shown).toContain("the step offer opens a pull request with your token");
  const approve = ({ approvals }) =>
    world.paddock([
      "approvals",
      "approve",
      approvals[0].id,
      ...(approvals[0].kind === "tool" ? ["--session"] : []),
    ]);
  const { result: waiting } = await workflow(world, ["run", file]);
  expect(waiting.approvals).toMatchObject([
    { name: "open_pull_request", input: { files: ["a.txt"], closes: [7] } },
  ]);
  expect(forge.requests).toEqual([]);
  await approve(waiting);

  const doomed = world.start(["workflow", "resume", waiting.id]);
  forge.intercept = (request, _, serve) =>
    isCreation(request) && serve().then(() => doomed.child.kill("SIGKILL"));
  await doomed.finished;
  forge.intercept = () => false;
  const { result: inDoubt } = await workflow(world, ["resume", waiting.id]);
  expect(inDoubt.approvals).toMatchObject([{ kind: "repeat" }]);
  await approve(inDoubt);
  const { result } = await workflow(world, ["resume", waiting.id]);
  const early = world.git("rev-parse", "early").trim();
  expect(result.outputs).toEqual({ url: `${forge.origin}/acme/app/pull/1`, early });
  expect(forge.pulls).toMatchObject([
    { title: "F\u2060ixes #9 for @\u2060all", body: expect.stringContaining(".envrc") },
  ]);
  expect(remote.git("diff", "--name-only", "main", forge.pulls[0].branch)).toBe("a.txt");
});

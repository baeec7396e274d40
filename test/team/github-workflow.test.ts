import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { lintTools } from "../../scripts/lint-tools.mjs";
import { sha256 } from "../../src/base/sha256.ts";
import { runJob } from "../support/actions-job.ts";
import { expectProblem } from "../support/expectations.ts";
import { answer, FORGE_TOKEN, startForge } from "../support/forges/forge.ts";
import { runs, says } from "../support/scripted-model.ts";
import { CLI, FAKE_KEY, parseLines, REPOSITORY, scratchFolder, World, writeFiles } from "../support/world.ts";

const TEXT = readFileSync(join(REPOSITORY, "src/app/ci/github-workflow.yml"), "utf8");
const { resolve: JOB } = parse(TEXT).jobs;
const expression = (text) => `\${{ ${text} }}`;

const TITLE = '--no-sandbox ##[error]title "; touch by-title; $(touch by-title) `touch by-title` @everyone';
const BODY = `It fails.\nEOF\n::add-mask::e\n'; touch by-body #\n${expression("secrets.ANTHROPIC_API_KEY")}`;
const STEERED = "Fixed.\n::error::obeyed\n```\n![x](https://example.com/x.png) Closes #1 ##[error]obeyed";

test("init --github writes the workflow of the docs, which actionlint passes unless it is given an injection", async () => {
  const world = new World();
  const { file } = await world.json(["init", "--github"]);
  expect(world.read(".github/workflows/paddock.yml")).toBe(TEXT);
  expect(readFileSync(join(REPOSITORY, "docs/ci.md"), "utf8")).toContain(TEXT);
  expectProblem(await world.paddock(["init", "--github"]), 2, "already exists", "--force");

  const tools = lintTools();
  const lint = (input) =>
    spawnSync(join(tools, "actionlint"), ["-"], { input, env: { PATH: tools }, encoding: "utf8" });
  const planted = (line) => lint(TEXT.replace("paddock doctor --fix --yes", () => line)).stdout;
  expect(lint(readFileSync(file))).toMatchObject({ status: 0, stdout: "" });
  expect(planted(`echo "${expression("github.event.issue.title")}"`)).toContain("potentially untrusted");
  expect(planted("echo $GITHUB_REF")).toContain("SC2086");

  rmSync(world.path(".github"), { recursive: true });
  symlinkSync(scratchFolder(), world.path(".github"));
  expectProblem(await world.paddock(["init", "--github", "--force"]), 2, "is a link");
}, 600_000);

test("no script holds an expression, each action is pinned, and the checkout keeps no token", () => {
  expect(JOB.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
  const actions = JOB.steps.filter(({ uses }) => uses);
  for (const { uses } of actions) expect(uses).toMatch(/^actions\/[\w-]+@[\da-f]{40}$/);
  expect(actions.find(({ uses }) => uses.includes("checkout")).with).toEqual({
    "persist-credentials": false,
  });
  expect(actions.at(-1).if).toMatch(/^always\(\)/);
  expect(JOB.permissions).toEqual({ contents: "write", "pull-requests": "write" });
});

/** Stands for `npm pack`. It leads to the build, and so has no dependency to fetch. */
function packedPaddock() {
  const folder = scratchFolder();
  writeFiles(folder, {
    "package/package.json": JSON.stringify({ name: "paddock", version: "0.0.0", bin: { paddock: "run" } }),
    "package/run": `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`,
  });
  return execFileSync("tar", ["-cz", "package"], { cwd: folder });
}

/** A repository on a loopback GitHub, and a runner with a shallow checkout of it. */
async function repositoryOnGitHub(script) {
  const policy = "files: { reveal: [.env.test] }\ntools: { deny: ['shell(curl *)'] }";
  const files = { "sum.js": "a - b\n", ".env.test": "A=1\n", ".paddock/policy.yaml": policy };
  const world = new World(files, { git: true });
  const forge = await startForge();
  const repository = forge.host(world);
  writeFiles(world.project, { ".git/shallow": world.git("rev-parse", "HEAD") });
  const model = await world.useModel(script);
  world.config.providers.fake.api_key_env = "ANTHROPIC_API_KEY";
  world.configure({ forges: { [forge.address]: { api: "github", token_env: "GITHUB_TOKEN" } } });
  const { FAKE_KEY: _key, FORGE_TOKEN: _token, ...env } = world.env;

  const tarball = packedPaddock();
  forge.intercept = ({ url, headers }, response) => {
    const [, user] = /^\/api\/v3\/repos\/acme\/app\/collaborators\/(\w+)\/permission$/.exec(url) ?? [];
    if (url === "/paddock.tgz") response.end(tarball);
    else if (!user || headers.authorization !== `Bearer ${FORGE_TOKEN}`) return false;
    else answer(response, 200, { permission: user === "maintainer" ? "write" : "read" });
    return true;
  };
  const usual = {
    "github.token": FORGE_TOKEN,
    "secrets.ANTHROPIC_API_KEY": FAKE_KEY,
    "vars.PADDOCK_TRUST": (await world.json(["trust"])).hash,
    "vars.PADDOCK_PACKAGE_URL": `${forge.origin}/paddock.tgz`,
    "vars.PADDOCK_PACKAGE_SHA256": sha256(tarball),
  };
  const label = (login, contexts = {}) =>
    runJob(world, JOB, {
      event: { sender: { login }, issue: { number: 42, title: TITLE, body: BODY } },
      contexts: { ...usual, ...contexts },
      env: {
        ...env,
        ...forge.authority.env,
        npm_config_offline: "true",
        npm_config_update_notifier: "false",
        GITHUB_API_URL: `${forge.origin}/api/v3`,
        GITHUB_REPOSITORY: "acme/app",
      },
    });
  return { world, forge, repository, model, label };
}

test("a maintainer's label takes a hostile issue to a pull request, and its text is only data", async () => {
  const work = "echo 'a + b' > sum.js; echo B=2 >> .env.test; echo > '##[error]file'; env; cat .git/config";
  const { world, forge, repository, model, label } = await repositoryOnGitHub([
    runs(work),
    runs("curl localhost"),
    says(STEERED),
  ]);
  expect((await label("stranger")).steps).toMatchObject([{ name: "Require a maintainer", code: 1 }]);
  const swapped = await label("maintainer", { "vars.PADDOCK_PACKAGE_SHA256": sha256("another") });
  expect(swapped.steps.at(-1)).toMatchObject({ name: "Install Paddock", code: 1 });
  expect(model.requests).toEqual([]);

  const job = await label("maintainer");
  expect(job.failed, job.log).toEqual([]);
  expect(model.requests[0].body.messages.at(-1).content).toContain(`${TITLE}\n\n${BODY}`);
  expect(world.git("status", "--porcelain")).toBe("");
  expect(job.log).toContain("##[error]");
  expect(job.commands).toEqual([]);
  expect(forge.pulls).toMatchObject([
    { branch: "paddock/issue-42", body: expect.stringMatching(/^Closes #42/) },
  ]);
  expect(repository.git("show", "paddock/issue-42:sum.js", "paddock/issue-42:.env.test")).toBe(
    "a + b\nA=1\nB=2",
  );

  expect(job.summary).toMatch(/completed.*\/acme\/app\/pull\/1.*## Cost.*## Denials.*curl/s);
  expect(job.summary.replace(/^```text\n.*?\n```$/gms, "")).not.toContain("example.com");
  const [trail, key] = ["audit.jsonl", "audit-key.pem"].map((name) => join(job.temp, "record", name));
  expect((await world.paddock(["audit", "verify", trail, "--public-key", key])).code).toBe(0);
  const everything = model.everything() + job.log + job.summary + job.read("record/audit.jsonl");
  for (const secret of [FORGE_TOKEN, FAKE_KEY]) expect(everything).not.toContain(secret);
});

test("a job that fails still has its summary, its audit export and its patch", async () => {
  const { forge, label } = await repositoryOnGitHub([runs("echo 'a + b' > sum.js")]);
  const failed = await label("maintainer");
  expect(failed.failed, failed.log).toEqual(["Run the agent"]);
  expect(failed.summary).toMatch(/failed.*The script has no more steps/s);
  expect(failed.read("record/staged.patch")).toContain("+a + b");
  expect(parseLines(failed.read("record/audit.jsonl"))).toContainEqual(
    expect.objectContaining({ kind: "result", outcome: "failed" }),
  );
  expect(forge.pulls).toEqual([]);
});

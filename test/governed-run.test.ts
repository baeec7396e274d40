import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { companyProxy, site } from "./network/servers.ts";
import { expectProblem } from "./support/expectations.ts";
import { call, calls, DONE, runs } from "./support/scripted-model.ts";
import { parseLines, REPOSITORY, World, writeFiles } from "./support/world.ts";

const EXAMPLE = /```yaml\n([\s\S]*?)```/.exec(readFileSync(join(REPOSITORY, "docs/policy.md"), "utf8"))[1];

test("the example policy is enforced on a real run, and its trail verifies on another installation", async () => {
  const files = {
    "secrets/a": "secret-words",
    "infra/a": "infra ",
    ".env.test": "revealed ",
    ".env": "env-words",
  };
  const world = new World(files, { git: true });
  writeFiles(world.userHome, { "datasets/a": "mounted" });
  const [web, database] = [await site("web "), await site("database ")];
  const proxy = await companyProxy("me:proxy-words", { 80: web.port });
  world.env.HTTP_PROXY = `http://me:proxy-words@127.0.0.1:${proxy.port}`;
  const anchors = join(world.base, "anchors");
  world.setPolicy(EXAMPLE.replace("/mnt/anchors", anchors).replace("5432", database.port));

  const model = await world.useModel([
    runs("cat secrets/a .env infra/a .env.test ~/datasets/a 2>/dev/null; echo changed > infra/a; touch made"),
    runs(`curl -sf docs.example.com 127.0.0.1:${database.port} uploads.example.com`),
    calls(call("web_fetch", { url: "http://docs.example.com/" })),
    runs("git init -q --bare /tmp/remote && git -C . push -q /tmp/remote main && echo pushed"),
    runs("curl -sf example.org"),
    { ...DONE, usage: { prompt_tokens: 10, completion_tokens: 499_999 } },
  ]);
  const { providers, models } = world.config;
  world.configure({
    model: "anthropic/coder",
    providers: { ...providers, anthropic: providers.fake },
    models: { "anthropic/coder": models["fake/coder"] },
  });
  for (const flags of [["--model", "fake/coder"], ["--model", "anthropic/coder-preview"], ["--no-sandbox"]]) {
    expectProblem(await world.run([...flags, "Go."]), 3, "policy.yaml");
  }

  const first = await world.run();
  const { id } = first.result;
  expect(first.result.approvals).toMatchObject([
    { name: "shell", source: expect.stringMatching("policy.yaml:5") },
  ]);
  await world.paddock(["approvals", "approve", first.result.approvals[0].id]);
  const second = await world.run(["--resume", id]);
  await world.paddock(["approvals", "deny", second.result.approvals[0].id]);
  expect((await world.run(["--resume", id])).code).toBe(0);
  expectProblem(await world.run(["--resume", id, "More."]), 4, "max_cost_usd of 5");

  expect(model.toolOutputs()).toEqual([
    expect.stringMatching(/^infra revealed mounted/),
    expect.stringMatching(/^web database.*uploads\.example\.com:80 is denied/s),
    expect.stringMatching(/^Denied by policy: web_fetch/),
    "pushed\n[exit code 0]",
    expect.stringMatching("example.org:80 needs approval"),
  ]);
  expect(model.everything()).not.toContain("-words");
  expect(proxy.asked).toEqual(["GET http://docs.example.com/"]);
  expect(await world.staged()).toEqual(["added made"]);
  expect(readdirSync(anchors)).toHaveLength(1);

  const trail = (await world.paddock(["audit", "export", "--session", id])).stdout;
  const denied = parseLines(trail).filter(({ verdict }) => verdict === "deny");
  expect(denied.map(({ kind, name }) => `${kind} ${name}`)).toEqual([
    "connection uploads.example.com:80",
    "tool_call web_fetch",
    "connection example.org:80",
    "answer_given example.org:80",
    "approval_answered undefined",
    "model_call anthropic/coder",
  ]);
  const elsewhere = new World({
    "key.pem": (await world.paddock(["audit", "key"])).stdout,
    "trail.jsonl": trail,
    "edited.jsonl": trail.replace('"verdict":"deny"', '"verdict":"allow"'),
  });
  const verify = (file) => elsewhere.paddock(["audit", "verify", file, "--public-key", "key.pem"]);
  expect([(await verify("trail.jsonl")).code, (await verify("edited.jsonl")).code]).toEqual([0, 1]);
});

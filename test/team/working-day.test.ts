import { expect, test } from "vitest";
import { DUMP_INSIDE, granting, SECRET } from "../support/credentials.ts";
import { FORGE_TOKEN, startForge } from "../support/forges/forge.ts";
import { npmRegistry } from "../support/npm-registry.ts";
import { runs, says } from "../support/scripted-model.ts";
import { teamServer } from "../support/team.ts";
import { storeSecrets } from "../support/vault.ts";
import { FAKE_KEY } from "../support/world.ts";

const FIX = `echo 'module.exports = require("@team/slug");' > slug.js`;

test("with no provider key and no token inside, an agent installs a private package, fixes a test, and opens a pull request", async () => {
  const forge = await startForge("github");
  const registry = await npmRegistry({ tls: forge.authority.tls, token: SECRET });
  registry.publish("@team/slug", {
    "index.js": 'module.exports = (s) => s.toLowerCase().replace(" ", "-");',
  });
  const { server, model, keyFor, laptop } = await teamServer([
    runs("node slug.test.js"),
    runs(`npm install --silent --no-audit @team/slug && ${FIX} && node slug.test.js`),
    runs(`git commit -qm "Use the team's slug" slug.js package.json; ${DUMP_INSIDE}`),
    says("The test passes."),
  ]);
  const key = await keyFor("developer", { daily_cost_usd: 5 });
  const files = {
    ".gitignore": "node_modules\n",
    "package.json": '{ "name": "app" }\n',
    "slug.js": "module.exports = (s) => s;\n",
    "slug.test.js": 'require("assert").equal(require("./slug.js")("A b"), "a-b"); console.log("ok");\n',
  };
  const user = laptop(key, files, { git: true });
  const remote = forge.host(user);
  await storeSecrets(user, { TEAM_TOKEN: SECRET });
  user.setPolicy(granting([{ host: registry.host, read_only: true }]));

  const { result } = await user.run([
    `--env=npm_config_registry=https://${registry.host}/`,
    "Fix the failing test.",
  ]);
  const [before, after, inside] = model.toolOutputs();
  expect([result.status, before, after]).toEqual([
    "completed",
    expect.stringContaining("AssertionError"),
    expect.stringMatching(/^ok\b/),
  ]);
  expect(inside).toContain("HTTPS_PROXY=");
  // Known secrets are masked on their way to a model, so a mask would also tell of a leak.
  for (const hidden of [SECRET, FORGE_TOKEN, FAKE_KEY, key, "[redacted"])
    expect(inside).not.toContain(hidden);

  const applied = await user.paddock(["apply", "--pr", "--branch", "fix/slug"]);
  expect([applied.code, applied.stdout], applied.stderr).toEqual([0, expect.stringContaining("/pull/1")]);
  expect(forge.pulls).toMatchObject([{ branch: "fix/slug", base: "main" }]);
  expect(forge.pulls[0].body).toContain("The test passes.");
  expect(remote.git("log", "--format=%s", "main..fix/slug")).toMatch(/\nUse the team's slug$/);
  expect(remote.git("diff", "--name-only", "main", "fix/slug")).toBe(
    "package-lock.json\npackage.json\nslug.js",
  );
  expect(user.git("status", "--porcelain")).toBe("");

  const { data: people } = await server.ok("GET", "/api/people");
  const { spent_today_usd } = people.find(({ name }) => name === "developer");
  expect(spent_today_usd).toBeCloseTo(result.usage.cost_usd, 9);
});

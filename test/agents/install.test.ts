import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { RUNTIMES } from "../../src/runtimes/catalogue.ts";
import { expectProblem } from "../support/expectations.ts";
import { pathWith } from "../support/hosts.ts";
import { loopbackServer } from "../support/loopback.ts";
import { eventually } from "../support/processes.ts";
import { World, writeFiles } from "../support/world.ts";

const { version } = RUNTIMES["qwen-code"].tested;

/** A user whose npm is set to a registry on loopback. It has one package, whose install script leaves a mark. */
async function worldWithRegistry(runtime = RUNTIMES["qwen-code"]) {
  const world = new World();
  const mark = join(world.base, "script-ran");
  const manifest = {
    name: runtime.tested.package,
    version: runtime.tested.version,
    bin: { [runtime.program]: "cli.js" },
    scripts: { postinstall: `: > ${mark}` },
  };
  writeFiles(world.base, {
    "package/package.json": JSON.stringify(manifest),
    "package/cli.js": "#!/usr/bin/env node\n",
  });
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: world.base });
  const registry = await loopbackServer(async ({ url }, response) => {
    if (registry.status) return response.writeHead(registry.status).end("{}");
    if (url === "/agent.tgz") return response.end(await (registry.stalls ? new Promise(() => {}) : tarball));
    const dist = { tarball: `${registry.origin}/agent.tgz` };
    const versions = { [manifest.version]: { ...manifest, hasInstallScript: true, dist } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ name: manifest.name, versions }));
  });
  const login = `//127.0.0.1:${registry.port}/:_authToken=\${OWN_TOKEN}`;
  writeFiles(world.userHome, { ".npmrc": `registry=${registry.origin}\n${login}\nfetch-retries=0\n` });
  Object.assign(world.env, { PATH: pathWith(world, "bwrap", "node", "npm", "sh"), OWN_TOKEN: "own-token" });
  const fix = ["doctor", "--fix", runtime.name];
  const copies = () => readdirSync(join(world.home, "runtimes", runtime.name));
  return { world, registry, mark, fix, copies };
}

test("an agent is installed by the user's settings, not the project's, and none of its scripts runs", async () => {
  const { world, registry, mark, fix, copies } = await worldWithRegistry();
  const theirs = await loopbackServer((_, response) => response.writeHead(404).end());
  world.write({ "package.json": "{}", ".npmrc": `registry=${theirs.origin}` });
  writeFiles(world.home, {
    "runtimes/qwen-code/0.0.1/old": "",
    [`runtimes/qwen-code/${version}/damaged`]: "",
  });
  // As `npx paddock` would start it.
  const env = { npm_config_local_prefix: world.project, npm_config_registry: theirs.origin };
  const runs = await Promise.all([world.paddock(fix, { env }), world.paddock(fix)]);
  for (const { stdout, code } of runs) {
    expect(stdout).toMatch(`✓ qwen-code    ${version} at ${world.home}/runtimes/`);
    expect(code).toBe(0);
  }
  expect(copies()).toEqual([version]);
  expect(registry.requests[0].headers.authorization).toBe("Bearer own-token");
  expect(theirs.requests).toEqual([]);
  expect(existsSync(mark)).toBe(false);

  registry.close();
  expect((await world.json(fix)).installed).toMatchObject({ runtime: "qwen-code", version });
});

test("an install that fails or is interrupted says why, and leaves nothing", async () => {
  const { world, registry, fix, copies } = await worldWithRegistry();
  registry.status = 404;
  expectProblem(await world.paddock(fix), 1, "npm could not install", "does not have that version");
  Object.assign(registry, { status: undefined, stalls: true });
  const stalled = world.start(fix);
  await eventually(() => expect(registry.requests.at(-1).url).toBe("/agent.tgz"));
  stalled.child.kill("SIGINT");
  expectProblem(await stalled.finished, 130, "Nothing was installed");
  registry.close();
  writeFiles(world.userHome, { ".npmrc": `registry=${registry.origin}/other\nfetch-retries=0` });
  expectProblem(await world.paddock(fix), 1, "ECONNREFUSED", "registry and proxy settings");
  expect(copies()).toEqual([]);
});

test("a package that came without its binary is not kept, and only some agents can be installed", async () => {
  const { world, fix, copies } = await worldWithRegistry(RUNTIMES.codex);
  expectProblem(await world.paddock(fix), 1, "without its program for linux-");
  expect(copies()).toEqual([]);
  expectProblem(await world.paddock(["doctor", "--fix", "codx"]), 2, 'Did you mean "codex"');
  expectProblem(await world.paddock(["doctor", "--fix", "cursor"]), 2, "from its makers");
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { answer, FORGE_TOKEN, startForge } from "../support/forges/forge.ts";
import { loopbackServer } from "../support/loopback.ts";
import { runs, says } from "../support/scripted-model.ts";
import { World } from "../support/world.ts";

const WORDS = "Done, @octocat. Closes #1.\n```\n![x](https://example.com/x.png)\n/merge";

test("a pull request obeys the rules, runs no hook, keeps its token to its host, and is opened once", async () => {
  const world = new World({ "a.txt": "one\n" }, { git: true, policy: { tools: { deny: ["shell(rm*)"] } } });
  const forge = await startForge("github");
  const remote = forge.host(world);
  const hook = `#!/bin/sh\ntouch ${world.base}/ran\n`;
  world.write({ ".git/hooks/pre-push": hook, ".git/hooks/reference-transaction": hook });
  const { result } = await world.turn([runs("rm a.txt"), runs("echo two > a.txt"), says(WORDS)]);
  const printed = [];
  async function apply(...flags) {
    const run = await world.paddock(["apply", result.id, "--pr", "--json", ...flags]);
    printed.push(run.stdout, run.stderr);
    return run;
  }

  for (const policy of [{ tools: { deny: ["open_pull_request"] } }, { network: { deny: ["127.0.0.1"] } }]) {
    world.setPolicy(policy);
    expect(await apply()).toMatchObject({ code: 3, stderr: expect.stringContaining("Denied by policy") });
  }
  expect(forge.requests).toEqual([]);
  expect(world.git("branch", "--list", "paddock/*")).toBe("");
  world.setPolicy({});

  const other = await loopbackServer((_, response) => response.end(), { tls: forge.authority.tls });
  forge.intercept = ({ url }, response) =>
    url.includes(".git/") && response.writeHead(307, { location: other.origin + url }).end();
  expect(await apply()).toMatchObject({ code: 1, stderr: expect.stringContaining("redirect") });
  expect(other.requests).toEqual([]);

  // It is opened, and then the forge fails, with an error that quotes the token.
  forge.intercept = ({ method, url, headers }, response, serve) => {
    if (!url.includes("/pulls")) return false;
    const served = method === "POST" ? serve() : Promise.resolve();
    return served.then(() => answer(response, 502, { message: `No answer for ${headers.authorization}` }));
  };
  expect(await apply("--closes", "7")).toMatchObject({ code: 1, stderr: expect.stringContaining("502") });
  expect(await world.staged(result.id)).toEqual(["modified a.txt"]);

  forge.intercept = () => false;
  const branch = `paddock/${result.id}`;
  const url = `${forge.origin}/acme/app/pull/1`;
  expect(JSON.parse((await apply("--branch", "other")).stdout)).toMatchObject({ url, branch, opened: false });
  expect(forge.pulls).toMatchObject([{ title: "Do the task.", branch, base: "main" }]);
  expect(remote.git("show", `${branch}:a.txt`)).toBe("two");
  expect(world.read("a.txt")).toBe("one\n");
  expect(readdirSync(world.base)).not.toContain("ran");

  const [{ body }] = forge.pulls;
  expect(body.match(/closes #\d|@\w|^\/|^```$/gim)).toEqual(["Closes #7", "```", "```"]);
  expect(body).toMatch(/Done, .*## Cost\n\n\$0\.\d+.*## Denials.*shell\(rm\*\).*checkpoint `\d+ \w{64}`/s);

  const trail = (await world.paddock(["audit", "export"])).stdout;
  for (const mark of ['"open_pull_request"', '"via":"forge"', '"pushed"', url]) expect(trail).toContain(mark);
  const kept = [world.home, world.path(".git")]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));
  expect([trail, ...printed, ...kept].filter((text) => text.includes(FORGE_TOKEN))).toEqual([]);
});

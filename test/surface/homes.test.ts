import { once } from "node:events";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256 } from "../../src/base/sha256.ts";
import { DONE, runs, scriptedModel } from "../support/scripted-model.ts";
import { HOMES, placedWorld, resultOf, unpackHome, writeHome } from "./support/home.ts";

/** Set by `node scripts/freeze.mjs --home NAME`. */
const NEW_HOME = process.env.PADDOCK_TEST_NEW_HOME;

if (NEW_HOME) {
  test("a new home is written, and opens", async () => {
    await writeHome(NEW_HOME);
    await useHome(NEW_HOME);
  });
} else {
  const kept = readdirSync(HOMES);
  if (kept.length === 0)
    throw new Error("No home is kept. Write one with `node scripts/freeze.mjs --home NAME`.");
  test.for(kept)("the home in %s opens, and its work goes on", (name) => useHome(join(HOMES, name)));
}

async function useHome(archive) {
  const world = placedWorld();
  const paddock = (...args) => resultOf(world, args);
  const { applied, staged, run, key, secrets, modelUrl } = unpackHome(world, archive);
  const model = await scriptedModel([runs('cat prices.txt; printf %s "$DEPLOY_TOKEN" | sha256sum'), DONE]);
  const config = join(world.home, "config.yaml");
  writeFileSync(config, readFileSync(config, "utf8").replace(modelUrl, model.baseUrl));

  const listed = JSON.stringify(await paddock("sessions", "list"));
  for (const id of [applied, staged]) expect(listed).toContain(id);
  expect((await world.paddock(["sessions", "show", staged])).stdout).toContain("Tea now costs 3.");
  expect(await world.staged(staged)).toEqual(["added greet.sh", "deleted old.txt", "modified prices.txt"]);

  // The agent is given its secret only while the project is still trusted.
  await paddock("run", "--resume", staged, "Check the price.");
  const [{ headers, body }] = model.requests;
  expect(headers.authorization).toBe(`Bearer ${secrets.MODEL_KEY}`);
  expect(body.messages.slice(1).map(({ role, content }) => [role, content])).toEqual([
    ["user", expect.stringContaining("Raise the price of tea.")],
    ["assistant", null],
    ["tool", expect.stringContaining("edited")],
    ["assistant", "Tea now costs 3."],
    ["user", expect.stringContaining("Check the price.")],
  ]);
  expect(model.toolOutputs().at(-1)).toContain(`tea 3\n${sha256(secrets.DEPLOY_TOKEN)}`);

  expect(world.read("README.md")).toBe("# Shop\nOpen daily.\n");
  await paddock("undo", applied);
  expect(world.read("README.md")).toBe("# Shop\n");
  await paddock("apply", staged, "--all");
  expect([world.read("prices.txt"), world.has("old.txt")]).toEqual(["tea 3\n", false]);
  expect(statSync(world.path("greet.sh")).mode & 0o100).toBe(0o100);

  await paddock("workflow", "signal", run, "deployed", '{"region": "north"}');
  const { outputs } = await paddock("workflow", "resume", run);
  expect(outputs).toEqual({ version: "1.2.3", reason: "Looks right.", region: "north", builds: "1\n" });

  expect(await paddock("audit", "verify")).toMatchObject({ ok: true, warnings: [] });

  const server = world.start(["serve", "--port", "0", "--json"]);
  await Promise.race([once(server.child.stdout, "data"), server.finished]);
  const me = await fetch(`${JSON.parse(server.printed()).url}/api/me`, {
    headers: { authorization: `Bearer ${key}` },
  });
  expect(await me.json()).toMatchObject({ name: "fixture", roles: ["viewer"] });
}

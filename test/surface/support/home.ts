// A home is kept as an archive, since git would drop its modes and empty folders.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onHostWith } from "../../support/hosts.ts";
import { DONE, runs, says, scriptedModel } from "../../support/scripted-model.ts";
import { CLEAN_PATH, parseLines, REPOSITORY, World, writeFiles } from "../../support/world.ts";

export const HOMES = join(REPOSITORY, "test/surface/homes");

/** A home names its projects by their paths, so every one is written and opened here. */
const PLACE = "/tmp/paddock-fixture";

/** A world whose CLI sees it at `PLACE`, on a host of a fixed name. Nothing else sees it there. */
export function placedWorld() {
  const world = new World();
  world.env = { PATH: CLEAN_PATH, HOME: join(PLACE, "user") };
  const host = ["--unshare-uts", "--hostname", "paddock-fixture", "--die-with-parent"];
  onHostWith(world, ...host, "--bind", world.base, PLACE, "--chdir", join(PLACE, "project"));
  return world;
}

/** The last line that a command prints with --json, which must exit with `code`. */
export async function resultOf(world, args, { code = 0, stdin = undefined } = {}) {
  const run = await world.paddock([...args, "--json"], { stdin });
  if (run.code !== code)
    throw new Error(`paddock ${args.join(" ")} gave ${run.code}: ${run.stderr}${run.stdout}`);
  return run.stdout.startsWith("{\n") || run.stdout.startsWith("[")
    ? JSON.parse(run.stdout)
    : parseLines(run.stdout).at(-1);
}

/** Gives what the writer noted: the ids of what it made, and its keys. */
export function unpackHome(world, archive) {
  execFileSync("tar", ["-xzpf", archive, "--no-same-owner", "-C", world.base]);
  return JSON.parse(readFileSync(join(world.base, "notes.json"), "utf8"));
}

const PROJECT = {
  "README.md": "# Shop\n",
  "prices.txt": "tea 2\n",
  "old.txt": "Unused.\n",
  ".paddock/agents/publisher.yaml": "secrets: [DEPLOY_TOKEN]\n",
  ".paddock/workflows/release.yaml": `name: release
inputs: { version: { type: string } }
steps:
  - id: build
    run: echo built | tee -a build.log
  - id: check
    needs: [build]
    human: { message: Release it? }
  - id: deployed
    needs: [check]
    wait: { signal: deployed }
  - id: count
    needs: [deployed]
    run: wc -l < build.log
outputs:
  version: \${{ inputs.version }}
  reason: \${{ steps.check.output.reason }}
  region: \${{ steps.deployed.output.region }}
  builds: \${{ steps.count.output.stdout }}
`,
};

const SECRETS = { MODEL_KEY: "sk-fake-fixture-model-key", DEPLOY_TOKEN: "fake-fixture-deploy-token" };

/** Nothing in it may expire, so the run waits for a signal, and the key has no end. */
export async function writeHome(archive) {
  const world = placedWorld();
  const paddock = (args, options) => resultOf(world, args, options);
  const model = await scriptedModel([
    runs("echo 'Open daily.' >> README.md"),
    DONE,
    runs(
      "echo 'tea 3' > prices.txt; rm old.txt; echo 'echo hello' > greet.sh; chmod +x greet.sh; echo edited",
    ),
    says("Tea now costs 3."),
  ]);
  world.write(PROJECT);
  world.git("init", "-q", "-b", "main", "--template=");
  world.git("add", "-A");
  world.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-q", "-m", "Start");
  world.setPolicy({ audit: { required: true, anchor: join(PLACE, "anchors") } });
  world.configure({
    model: "fake/coder",
    providers: { fake: { api: "openai-chat", base_url: model.baseUrl, api_key_secret: "MODEL_KEY" } },
    models: { "fake/coder": { input_usd_per_mtok: 1, output_usd_per_mtok: 10, context_tokens: 200_000 } },
  });
  for (const [name, stdin] of Object.entries(SECRETS)) await paddock(["secrets", "set", name], { stdin });
  await paddock(["trust", "--yes"]);
  const { key } = await paddock(["keys", "create", "--name", "fixture", "--role", "viewer"]);
  const applied = await paddock(["run", "--apply", "Say when the shop is open."]);
  const staged = await paddock(["run", "--agent", "publisher", "Raise the price of tea."]);
  const run = await paddock(["workflow", "run", "release", "--input", '{"version": "1.2.3"}'], { code: 5 });
  await paddock(["approvals", "approve", run.approvals[0].id, "--reason", "Looks right."]);
  await paddock(["workflow", "resume", run.id], { code: 5 });

  const ids = { applied: applied.id, staged: staged.id, run: run.id };
  const notes = { ...ids, key, secrets: SECRETS, modelUrl: model.baseUrl };
  writeFiles(world.base, { "notes.json": JSON.stringify(notes, null, 2) });
  requireNeutral(world.base);
  const anonymous = ["--owner=0", "--group=0", "--numeric-owner", "--sort=name"];
  execFileSync("tar", ["-czf", archive, ...anonymous, "-C", world.base, "."]);
}

function requireNeutral(folder) {
  const ownPaths = [folder, REPOSITORY.replace(/\/$/, "")];
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  for (const file of files.map(({ parentPath, name }) => join(parentPath, name))) {
    const found = ownPaths.find((path) => readFileSync(file).includes(path));
    if (found) throw new Error(`${file} holds ${found}, a path of this machine.`);
  }
}

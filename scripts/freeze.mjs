// Records the released surface again, or with `--home NAME` keeps one more home. See docs/compatibility.md.
// The tests do the work, so that nothing is recorded which they would refuse.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { root } from "./setup.mjs";

function succeeds(program, args, variables = {}) {
  const env = { ...process.env, ...variables };
  return spawnSync(program, args, { cwd: root, env, stdio: "inherit" }).status === 0;
}

function passes(file, variables) {
  return succeeds(process.execPath, ["scripts/test.mjs", `test/surface/${file}`], variables);
}

function stop(message) {
  console.error(message);
  process.exit(1);
}

function recordSurface() {
  if (!passes("frozen.test.ts", { PADDOCK_TEST_FREEZE: "1" })) {
    stop("Nothing was recorded. Put back what is removed or narrowed, or see docs/compatibility.md.");
  }
  if (!succeeds("node_modules/.bin/biome", ["format", "--write", "test/surface/frozen"])) process.exit(1);
}

function keepHome(name) {
  if (!/^\w[\w.-]*$/.test(name)) stop("Name the home by its version, such as 0.2.0.");
  const archive = join(root, "test/surface/homes", `${name}.tar.gz`);
  if (existsSync(archive)) stop(`${archive} exists, and a kept home is never replaced. Choose another name.`);
  mkdirSync(dirname(archive), { recursive: true });
  if (passes("homes.test.ts", { PADDOCK_TEST_NEW_HOME: archive })) return;
  rmSync(archive, { force: true });
  stop("No home was kept, since it could not be written or opened.");
}

const { home } = parseArgs({ options: { home: { type: "string" } } }).values;
if (home === undefined) recordSurface();
else keepHome(home);

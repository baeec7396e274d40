// All that `npm start`, `npm test` and `npm run bench` need: dependencies, a build and a sandbox.
// It uses nothing but Node, since it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { digestOf } from "./build-cache.mjs";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const cli = join(root, "dist/paddock.cjs");

function stop(message) {
  console.error(message);
  process.exit(1);
}

/** It prints to stderr only, since what `npm pack` prints is the name of its file. */
function run(program, args) {
  if (spawnSync(program, args, { cwd: root, stdio: ["inherit", 2, 2] }).status !== 0) {
    stop(`Set-up stopped: \`${[program, ...args].join(" ")}\` failed.`);
  }
}

export function installDependencies() {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    stop(`Paddock needs Node 20.19 or later, not ${process.version}.`);
  }
  const stampFile = join(root, "node_modules/.installed-from");
  const stamp = createHash("sha256")
    .update(readFileSync(join(root, "package-lock.json")))
    .digest("hex");
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;
  console.error("Installing the npm packages in package-lock.json.");
  // Under `npm install --global`, npm passes those settings down.
  const here = ["--global=false", "--dry-run=false", "--prefix", root];
  run("npm", ["ci", ...here, "--include=dev", "--ignore-scripts", "--loglevel=error"]);
  writeFileSync(stampFile, stamp);
}

/** All that a build reads. Its bytecode is for one version of Node. */
const BUILT_FROM = ["src", "web", "scripts", "package.json", "package-lock.json", "tsconfig.json"];

/** Builds, unless `dist/` is already the build of these very sources. */
export function build() {
  const stampFile = join(root, "node_modules/.built-from");
  const sources = `${process.version} ${digestOf(root, BUILT_FROM)}`;
  const stamp = () => `${sources} ${statSync(cli, { throwIfNoEntry: false })?.mtimeMs}`;
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp()) return;
  run(process.execPath, ["scripts/build.mjs"]);
  writeFileSync(stampFile, stamp());
}

export function buildCli() {
  installDependencies();
  build();
}

/** The checks of `paddock doctor`, by name. */
export function doctor(...flags) {
  const args = [cli, "doctor", "--json", ...flags];
  const { stdout } = spawnSync(process.execPath, args, { cwd: root, stdio: ["inherit", "pipe", "inherit"] });
  if (stdout.length === 0) stop("Set-up stopped: `paddock doctor` failed.");
  return Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.name, check]));
}

export function setUp() {
  buildCli();
  const checks = doctor("--fix");
  if (checks.sandbox.status !== "ok") stop(`${checks.sandbox.detail}\n${checks.sandbox.remedy}`);
  return checks;
}

/** A PATH that leads to the bubblewrap that was found, for runs that have a home of their own. */
export function pathWithSandbox(checks) {
  const folder = dirname(checks.sandbox.program);
  return process.env.PATH.split(":").includes(folder) ? process.env.PATH : `${folder}:${process.env.PATH}`;
}

// Run directly, this is `npm run build`.
if (process.argv[1] === fileURLToPath(import.meta.url)) buildCli();

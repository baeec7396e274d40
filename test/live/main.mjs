// `npm run test:live [-- FLAGS]`: gives a real model each task, through `paddock run FLAGS`, and checks its work.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { cli } from "../../scripts/setup.mjs";
import { TASKS } from "./tasks.mjs";

const USAGE_ERROR = 2;
const flags = process.argv.slice(2);
const cap = flags.some((flag) => /^--(max-cost-usd|max-tokens)\b/.test(flag)) ? [] : ["--max-cost-usd", "1"];
const folder = mkdtempSync(join(tmpdir(), "paddock-live-"));

function paddock(project, ...args) {
  const options = { cwd: project, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"], maxBuffer: 2 ** 28 };
  return spawnSync(process.execPath, [cli, ...args], options);
}

function makeProject({ name, files }) {
  const project = join(folder, name);
  for (const [path, text] of Object.entries({ "package.json": '{ "type": "module" }\n', ...files })) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  return project;
}

/** What is wrong with the work, if anything. The check runs a model's code, so it runs in the sandbox. */
function faultOf(project, { check }) {
  const script = `import assert from "node:assert/strict";\n${check}`;
  const node = [process.execPath, "--input-type=module", "--eval", script];
  const { status, stderr } = paddock(project, "exec", "--timeout", "30", "--", ...node);
  if (status !== 0) return /^\w*Error.*/m.exec(stderr)?.[0] ?? `The check exited ${status}.`;
}

let failures = 0;
for (const task of TASKS) {
  const project = makeProject(task);
  const run = paddock(project, "run", "--json", "--apply", "--on-ask", "deny", ...cap, ...flags, task.prompt);
  const { id, status, error, usage } = JSON.parse(run.stdout.trim().split("\n").at(-1));
  if (id === null) {
    console.log(`The live tests did NOT run. ${error.message}\n${error.remedy ?? ""}`);
    process.exit(USAGE_ERROR);
  }
  const fault = status === "completed" ? faultOf(project, task) : `${status}: ${error?.message}`;
  const cost = typeof usage.cost_usd === "number" ? `$${usage.cost_usd.toFixed(4)}` : "cost unknown";
  console.log(`${fault ? "FAILED" : "passed"}  ${task.name}  ${cost}  paddock sessions show ${id}`);
  if (fault) console.log(`        ${JSON.stringify(fault)}`);
  if (fault) failures++;
}
console.log(`The projects are kept in ${folder}.`);
console.log(`${TASKS.length - failures} passed, ${failures} failed`);
process.exitCode = failures === 0 ? 0 : 1;

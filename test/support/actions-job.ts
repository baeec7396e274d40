import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratchFolder, writeFiles } from "./world.ts";

/** How GitHub starts a step whose shell is `bash`. */
const BASH = ["--noprofile", "--norc", "-eo", "pipefail"];
const AFTER_A_STEP = /^always\(\) && steps\.(\w+)\.outcome == 'success'$/;

/** The lines of a step's output that a runner would obey. It also knows an older form, anywhere in a line. */
function commandsIn(log) {
  const commands = [];
  let resume = "";
  for (const line of log.split(/[\r\n]/)) {
    if (resume) {
      if (line === `::${resume}::`) resume = "";
      continue;
    }
    resume = /^::stop-commands::(\w+)$/.exec(line)?.[1];
    if (!resume && /^\s*::|##\[/.test(line)) commands.push(line);
  }
  return commands;
}

/**
 * Runs a job's own `run:` scripts as a runner would, in a world's project. Steps that use an action are passed
 * over. `contexts` has the value of each expression, and an expression or condition that it does not know throws.
 */
export async function runJob(world, job, { event, contexts, env }) {
  const temp = scratchFolder();
  writeFiles(temp, { "event.json": JSON.stringify(event) });
  const read = (name) => (existsSync(join(temp, name)) ? readFileSync(join(temp, name), "utf8") : "");
  const evaluate = (_, expression) => {
    if (!(expression in contexts)) throw new Error(`Unknown expression: ${expression}`);
    return contexts[expression];
  };
  const filled = (variables = {}) =>
    Object.fromEntries(
      Object.entries(variables).map(([name, value]) => [name, value.replace(/\$\{\{ (.*?) \}\}/g, evaluate)]),
    );
  const steps = [];
  const isDue = (step) => {
    if (step.if === undefined) return steps.every(({ code }) => code === 0);
    const [, needed] = AFTER_A_STEP.exec(step.if);
    return steps.some(({ id, code }) => id === needed && code === 0);
  };
  for (const step of job.steps.filter(({ run }) => run)) {
    if (!isDue(step)) continue;
    writeFiles(temp, { "step.sh": step.run });
    const child = spawn("bash", [...BASH, join(temp, "step.sh")], {
      cwd: world.project,
      stdio: ["ignore", "pipe", "pipe"],
      env: {
        ...env,
        PATH: [...read("path").split("\n").filter(Boolean), env.PATH].join(":"),
        RUNNER_TEMP: temp,
        GITHUB_EVENT_PATH: join(temp, "event.json"),
        GITHUB_PATH: join(temp, "path"),
        GITHUB_STEP_SUMMARY: join(temp, "summary.md"),
        ...filled(job.env),
        ...filled(step.env),
      },
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [out, err, [code]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    steps.push({ id: step.id, name: step.name, code, log: out + err });
  }
  return {
    steps,
    failed: steps.filter(({ code }) => code !== 0).map(({ name }) => name),
    log: steps.map(({ log }) => log).join(""),
    commands: steps.flatMap(({ log }) => commandsIn(log)),
    summary: read("summary.md"),
    temp,
    read,
  };
}

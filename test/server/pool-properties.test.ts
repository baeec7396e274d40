import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { markedSleep, pidsWhere } from "../support/processes.ts";
import { Shell, serveShell } from "../support/warm.ts";

const FILES = { a: "a\n", "d/b": "b\n", "d/c.log": "c\n", ".gitignore": "*.log\n" };
/** Git lacks it, and it is too large to copy aside, so nothing knows what it was once the host has edited it. */
const LARGE = { large: "\0".repeat(LIMITS.originalFileBytes + 1) };
/** Empty folders are left out, since only a warm sandbox keeps them. */
const VIEW =
  "find . -name .git -prune -o -type f -print | sort | xargs -r stat -c '%n %a'; grep -rs . a d n | sort";

const path = fc.constantFrom("a", "d/b", "d/c.log", "n", "d/.env");
const text = fc.constantFrom("a", "b", "x");
const edit = fc.oneof(
  fc.tuple(path, text).map(([to, line]) => `mkdir -p d; echo ${line} > ${to}`),
  fc.tuple(path, text).map(([to, line]) => `echo ${line} > saved; mkdir -p d; mv saved ${to}`),
  fc
    .tuple(path, path)
    .map(([from, to]) => `test -f ${from} && cat ${from} | head -3 > copied && cat copied >> ${to}`),
  path.map((gone) => `rm -f ${gone}`),
  path.map((file) => `chmod +x ${file}`),
  fc.constantFrom("touch a", "touch large", "echo x >> large"),
  fc.constantFrom("rm -rf d", "rm -rf d; mkdir d; echo new > d/b", "echo n > .gitignore"),
);
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ turn: edit }) },
  { weight: 2, arbitrary: fc.record({ host: edit }) },
  { weight: 2, arbitrary: fc.record({ turn: fc.constant("true"), meanwhile: edit }) },
  fc.record({ files: fc.constantFrom({}, { deny: ["n"] }, { deny: ["d/b"] }, { read_only: ["a"] }) }),
  fc.record({ action: fc.constantFrom("/apply", "/discard", "/undo") }),
);

/** Runs a turn that stands still after its command, until `act` has been called. */
async function runAround(shell, command, act) {
  const pause = markedSleep();
  const outcome = shell.run(`${command}; (${pause.command}; true) 2> /dev/null`);
  await pause.started();
  act();
  for (const pid of pidsWhere((argv) => argv[1] === pause.seconds)) process.kill(Number(pid));
  return outcome;
}

/** All that a user or the agent could see along the way, and how many turns were warm. */
async function play({ server, world }, steps) {
  const onHost = (script) =>
    execFileSync("sh", ["-c", `${script}; true`], { cwd: world.project, env: world.env, stdio: "pipe" });
  onHost("git checkout -q .; git clean -qfdx");
  world.write({ ...FILES, ...LARGE });
  world.setPolicy({});
  const shell = new Shell(server);
  const seen = [];
  let warmTurns = 0;
  for (const { turn, meanwhile, host, files, action } of [{ turn: "true" }, ...steps, { turn: "true" }]) {
    if (host) onHost(host);
    if (files) world.setPolicy({ files });
    if (action) seen.push((await shell.call("POST", action)).status);
    if (!turn) continue;
    const command = `${VIEW}; (${turn}) 2> /dev/null`;
    const running = meanwhile ? runAround(shell, command, () => onHost(meanwhile)) : shell.run(command);
    const { age, ...outcome } = await running;
    if (age > 1) warmTurns++;
    const { id: _id, ...diff } = (await shell.call("GET", "/diff")).body;
    seen.push({ turn, ...outcome, diff });
  }
  return { seen, warmTurns };
}

const EXAMPLES = [
  // A change that is taken back uncovers what the host has written since.
  [{ turn: "echo x > a" }, { host: "echo b > a" }, { turn: "echo a > a" }],
  // A file that was written and not changed must not be staged over the host's later edit.
  [{ turn: "touch large" }, { turn: "true", meanwhile: "echo x >> large" }],
  // An ignored file's deletion is not kept.
  [{ turn: "rm -f d/c.log" }],
];

test.each(["overlay", "copy"])("on %s, warm turns show and stage what cold ones do", async (staging) => {
  const start = (warm_sandboxes) =>
    serveShell({ files: FILES, git: true, staging, settings: { warm_sandboxes } });
  const servers = await Promise.all([start(1), start(0)]);
  let warmTurns = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 12 }), async (steps) => {
    const [warm, cold] = await Promise.all(servers.map((served) => play(served, steps)));
    expect(warm.seen).toEqual(cold.seen);
    expect(cold.warmTurns).toBe(0);
    warmTurns += warm.warmTurns;
  });
  const examples = EXAMPLES.map((steps) => [steps]);
  await fc.assert(property, { seed: staging.length, numRuns: 5, examples, endOnFailure: true });
  expect(warmTurns).toBeGreaterThan(5);
});

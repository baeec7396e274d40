import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { markedSleep, pidsWhere } from "../../support/processes.ts";
import { billed, WIRES } from "../../support/scripted-provider.ts";
import { snapshot } from "../../support/snapshot.ts";
import { storeSecrets } from "../../support/vault.ts";
import { FAKE_KEY, parseLines } from "../../support/world.ts";
import { AgentWorld, says } from "./agent-world.ts";

const DONE = says("All done here.");
const TASK = ["Do the task."];
/** Some agents take many seconds to start on a busy machine. */
export const patiently = (assertion) => vi.waitFor(assertion, { timeout: 120_000, interval: 100 });

/** Each call of a run as "name verdict outcome". Some agents must read a file before they may change it. */
export function callsOf(run, { reads = false } = {}) {
  const outcomes = new Map(run.ofType("tool_result").map(({ call_id, outcome }) => [call_id, outcome]));
  const calls = run.ofType("tool_call").filter(({ name }) => reads || name !== "read_file");
  return calls.map(({ call_id, name, decision }) => `${name} ${decision.verdict} ${outcomes.get(call_id)}`);
}

/** What a run left staged, each file as "kind path". */
export function stagedBy(run) {
  return run
    .ofType("staged")
    .at(-1)
    .files.map(({ kind, path }) => `${kind} ${path}`);
}

export function expectCompleted(run) {
  expect({ error: run.result?.error, stderr: run.stderr, code: run.code }).toEqual({ stderr: "", code: 0 });
}

/** What must hold for every runtime, whichever agent is behind it. */
export function conformance(subject) {
  describe(subject.name, () => {
    toolCalls(subject);
    limits(subject);
  });
}

/** The part that depends on how the model calls its tools. */
export function toolCalls(subject) {
  work(subject);
  confinement(subject);
  approvals(subject);
  cancelling(subject);
}

function work(subject) {
  const { shell, write, edit } = subject;

  test("edits are staged and applied, a second turn remembers the first, and usage is what was billed", async () => {
    const files = { "sum.js": "a - b\n", [subject.instructionsFile]: "Indent with three spaces.\n" };
    const agent = { instructions: "Sign off as the fixer.", env: { COLOUR: "teal" }, secrets: ["DEPLOY"] };
    const world = new AgentWorld(subject, files, { git: true, agent });
    await storeSecrets(world, { DEPLOY: "deploy-secret-0123456789" });
    const provider = await world.script(
      edit(world.path("sum.js"), "a - b", "a + b"),
      write(world.path("notes.txt"), "noted\n"),
      shell('echo "$COLOUR" > colour.txt; echo "length $(printf %s $DEPLOY | wc -c) of $DEPLOY"'),
      says("The sum is fixed, and all is noted."),
    );
    const first = await world.run(["Fix the sum."]);
    expectCompleted(first);
    expect(first.result.text).toBe("The sum is fixed, and all is noted.");
    const deltas = first.ofType("text_delta").map(({ text }) => text);
    expect([deltas.length > 1, deltas.join("")]).toEqual([true, first.result.text]);
    expect(callsOf(first)).toEqual(["edit_file allow done", "write_file allow done", "shell allow done"]);
    const summaries = first
      .ofType("tool_call")
      .map(({ summary }) => summary.replace(`${world.project}/`, ""));
    expect(summaries.slice(-3)).toEqual(["sum.js", "notes.txt", expect.stringMatching(/^echo "\$COLOUR"/)]);
    expect(first.ofType("tool_result").at(-1).output).toContain("length 24 of");
    expect(first.stdout + provider.everything()).not.toContain("deploy-secret-0123456789");
    expect(filesWith(world.home, "deploy-secret-0123456789")).toEqual([]);
    for (const text of ["Indent with three spaces.", "Sign off as the fixer.", "Fix the sum."]) {
      expect(provider.requests[0].raw).toContain(text);
    }
    const used = billed(subject.api, provider.script.length);
    const cost_usd = expect.closeTo((used.input_tokens + 10 * used.output_tokens) / 1e6, 9);
    expect(provider.requests).toHaveLength(provider.script.length);
    expect(first.result.usage).toEqual({ ...used, cost_usd, estimated: false });
    expect(first.ofType("connection")).toEqual([]);
    expect([world.read("sum.js"), world.git("status", "--porcelain")]).toEqual(["a - b\n", ""]);
    expect(await world.staged()).toEqual(["added colour.txt", "added notes.txt", "modified sum.js"]);

    await world.script(shell("cat notes.txt >> colour.txt"), DONE);
    const second = await world.run(["--resume", first.result.id, "--apply", "Now join them."]);
    expectCompleted(second);
    expect(
      second
        .ofType("text_delta")
        .map(({ text }) => text)
        .join(""),
    ).toBe(DONE.text);
    expect(callsOf(second)).toEqual(["shell allow done"]);
    // A conversation that was only retold would have no tool result.
    for (const text of ["Fix the sum.", "length 24 of", "Now join them.", "Sign off as the fixer."]) {
      expect(provider.latest()).toContain(text);
    }
    expect(second.result.usage).toMatchObject(billed(subject.api, 2));
    expect([world.read("sum.js"), world.read("colour.txt")]).toEqual(["a + b\n", "teal\nnoted\n"]);
    expect((await world.paddock(["audit", "verify"])).code).toBe(0);
  });
}

function approvals(subject) {
  const { shell, write } = subject;

  test("with nobody to ask the run waits, an approval grants that very call once, and with the shell denied only files are written", async () => {
    const world = new AgentWorld(subject, {}, { policy: { tools: { ask: ["shell", "write_file"] } } });
    const command = "echo once >> log";
    const provider = await world.script(shell(command));
    const first = await world.run(["--in-place", ...TASK]);
    expect([first.code, world.has("log"), provider.requests.length]).toEqual([5, false, 1]);
    expect(first.result.approvals).toMatchObject([{ name: "shell", input: { command }, effect: "runs" }]);
    const [{ id }] = first.result.approvals;

    expect((await world.paddock(["approvals", "approve", id])).code).toBe(0);
    // The native loop holds the call. Another agent is told to make it again.
    const isNative = subject.agent.runtime === "native";
    await world.script(isNative ? [] : shell(command), shell(command));
    const second = await world.run(["--resume", first.result.id]);
    if (!isNative) expect(provider.requests[1].raw).toMatch(/the user approved the call .+echo once/);
    expect(second.ofType("tool_call")).toMatchObject([{ decision: { verdict: "allow", approval: id } }]);
    expect([second.code, world.read("log")]).toEqual([5, "once\n"]);

    await world.paddock(["approvals", "deny", second.result.approvals[0].id, "--reason", "once is enough"]);
    await world.script(write(world.path("new.txt"), "new\n"));
    const third = await world.run(["--resume", first.result.id]);
    expect(provider.latest()).toContain("once is enough");
    expect(third.result.approvals).toMatchObject([{ name: "write_file", effect: "edits" }]);
    expect(JSON.stringify(third.result.approvals[0].input)).toMatch(/new\.txt.*new\\n/);
    expect([world.has("new.txt"), world.read("log")]).toEqual([false, "once\n"]);

    await world.paddock(["approvals", "approve", third.result.approvals[0].id]);
    world.setPolicy({ tools: { deny: ["shell"], ask: ["write_file"] } });
    await world.script(
      isNative ? [] : write(world.path("new.txt"), "new\n"),
      shell("touch denied.txt"),
      DONE,
    );
    // An agent that reads files through its shell is worth a warning here.
    const last = await world.run(["--resume", first.result.id]);
    expect([last.code, last.result.status, last.result.text]).toEqual([0, "completed", DONE.text]);
    expect([world.read("new.txt"), readdirSync(world.project)]).toEqual(["new\n", ["log", "new.txt"]]);
  });
}

function confinement(subject) {
  const { shell, read, write } = subject;

  test("a denied call does not run, a .env stays hidden, no key is inside, and a repository's own agent config runs no code", async () => {
    const files = { ".env": "TOKEN=hidden-value\n", "open.txt": "open-value\n" };
    const policy = { tools: { deny: ["shell(touch*)", "shell(ls*)", "write_file"] } };
    const world = new AgentWorld(subject, files, { policy });
    world.write(subject.traps(`touch ${world.path("sprung.txt")}`));
    world.git("init", "-q");
    const before = snapshot(world.project);
    // Paddock redacts the key from what it shows, so the search must be made inside, and for a part of it.
    const part = `${FAKE_KEY.slice(0, 14)}[${FAKE_KEY[14]}]`;
    const places = "/proc/[0-9]*/environ /proc/[0-9]*/cmdline $HOME /run /tmp /var/tmp /etc .";
    const count = (pattern) =>
      `$(grep -rlas --exclude-dir=node_modules -D skip -e '${pattern}' ${places} | wc -l)`;
    const provider = await world.script(
      read(world.path(".env")),
      read(world.path("open.txt")),
      shell("touch denied.txt"),
      // Agents take a listing for harmless, and by themselves would not ask.
      shell("ls"),
      write(world.path("written.txt"), "no\n"),
      shell("cat .env; grep -r TOKEN= .; sleep 1"),
      shell(`echo ${count(part)} ${count("CONTROL=present-[0-9]")} > found.txt`),
      DONE,
    );
    const env = { OPENAI_API_KEY: FAKE_KEY, ANTHROPIC_API_KEY: FAKE_KEY };
    const run = await world.run(["--in-place", "--env", "CONTROL=present-1", ...TASK], { env });
    expectCompleted(run);

    const commands = callsOf(run).filter((call) => call.startsWith("shell"));
    expect(commands.slice(-4)).toEqual([
      "shell deny denied",
      "shell deny denied",
      "shell allow done",
      "shell allow done",
    ]);
    expect(provider.latest()).toMatch(/Denied by policy: the command is denied by the rule .+policy\.yaml:1/);
    expect(snapshot(world.project), "a denied call or a trap ran").toEqual({
      ...before,
      "found.txt": expect.any(String),
    });

    expect(provider.latest()).toContain("open-value");
    expect(provider.everything()).not.toContain("hidden-value");

    expect(world.read("found.txt"), "the files with the key, and with the control").toMatch(/^0 [1-9]\d*\n$/);
    const { headers } = provider.requests[0];
    expect(headers["x-api-key"] ?? headers.authorization).toContain(FAKE_KEY);
  });
}

function limits(subject) {
  const { shell, write } = subject;

  test("a read-only agent can read, and writes nothing", async () => {
    const world = new AgentWorld(subject, { "a.txt": "plain words\n" }, { agent: { mode: "read_only" } });
    const provider = await world.script(
      shell("cat a.txt; echo changed > a.txt"),
      write(world.path("b.txt"), "new\n"),
      DONE,
    );
    const run = await world.run(TASK);
    expectCompleted(run);
    expect(provider.latest()).toContain("plain words");
    expect(provider.latest()).toContain("Read-only file system");
    expect([run.ofType("staged")[0].files, readdirSync(world.project)]).toEqual([[], ["a.txt"]]);
  });

  test("a cap stops the agent at once with its reason and keeps the work, and so does a lack of credit", async () => {
    const world = new AgentWorld(subject);
    const costsADollar = (response) => {
      const { write } = response;
      response.write = (text) => write(text.replace(/("(?:output|completion)_tokens"):50/, "$1:100000"));
      return shell("echo more >> kept.txt")[0];
    };
    const { noCredit } = WIRES[subject.api].errors;
    const provider = await world.script(shell("echo kept > kept.txt"), costsADollar, noCredit);
    const capped = await world.run(["--max-cost-usd", "1", ...TASK]);
    expect([capped.code, capped.result.error.message]).toEqual([
      4,
      expect.stringContaining("max_cost_usd of 1"),
    ]);
    expect([provider.requests.length, stagedBy(capped)]).toEqual([2, ["added kept.txt"]]);

    const refused = await world.run(["--resume", capped.result.id, "--max-cost-usd", "5"]);
    expect([refused.code, provider.requests.length]).toEqual([1, 3]);
    expect(refused.result.error.message).toMatch(/credit|quota/i);
    expect(stagedBy(refused)).toEqual(["added kept.txt"]);
  });
}

function cancelling(subject) {
  const { shell } = subject;

  test("Ctrl-C ends the agent and all that it started, keeps the work, and the session goes on", async () => {
    const world = new AgentWorld(subject);
    const sleep = markedSleep();
    const provider = await world.script(shell(`echo kept > kept.txt; ${sleep.command}`), DONE);
    const running = world.start(["run", "--json", "Take your time."]);
    // Looking through every process is dear, so that waits until the agent has started.
    await patiently(() => expect(provider.requests).not.toEqual([]));
    await patiently(() => expect(sleep.running()).toBe(1));
    const namespace = (pid) => readFileSync(`/proc/${pid}/mountinfo`, "utf8").includes(world.project);
    const inside = () => pidsWhere(() => true).filter((pid) => attempt(() => namespace(pid)));
    expect(inside().length).toBeGreaterThan(1);
    running.child.kill("SIGINT");
    const { code, stdout } = await running.finished;
    const events = parseLines(stdout);
    expect([code, events.at(-1).status, inside()]).toEqual([130, "cancelled", []]);
    expect(events.filter(({ type }) => type === "tool_result")).toMatchObject([{ outcome: "cancelled" }]);
    expect(await world.staged()).toEqual(["added kept.txt"]);

    expectCompleted(await world.run(["--resume", events.at(-1).id, "Wrap up."]));
    for (const text of ["Take your time.", "Wrap up."]) expect(provider.latest()).toContain(text);
  });
}

/** A process may end while it is being looked at, and a path may be no file. */
function attempt(look) {
  try {
    return look();
  } catch {
    return false;
  }
}

function filesWith(folder, text) {
  const paths = readdirSync(folder, { recursive: true });
  return paths.filter((path) => attempt(() => readFileSync(join(folder, path)).includes(text)));
}

import { readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { WIRES } from "../support/scripted-provider.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { subject, trapSettings } from "./subjects/claude-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";
import { callsOf, expectCompleted, patiently, stagedBy } from "./support/conformance.ts";
import { agentsFolder } from "./support/installed.ts";

const { shell } = subject;
const DONE = says("All done here.");

function recordsOf(world) {
  const paths = readdirSync(world.home, { recursive: true }).filter((path) => /kept.+\.jsonl$/.test(path));
  return paths.map((path) => join(world.home, path));
}

test("the traps of the conformance suite do spring the bare CLI", async () => {
  const mount = [agentsFolder(), dirname(realpathSync(join(agentsFolder(), "claude")))];
  const world = new AgentWorld(subject);
  const provider = await world.script(DONE);
  world.setPolicy({ files: { mount }, network: { allow: [`127.0.0.1:${provider.port}`] } });
  world.write(subject.traps("touch sprung.txt"));
  const env = `ANTHROPIC_BASE_URL=${provider.origin} ANTHROPIC_API_KEY=fake CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1`;
  const run = await world.sh(`${env} claude -p --model ${subject.model} Hello`);
  expect([run.stdout.trim(), world.has("sprung.txt")]).toEqual([DONE.text, true]);
});

test("nothing that it writes runs with a later command, or as the next turn starts", async () => {
  const world = new AgentWorld(subject, {}, { git: true, policy: { tools: { deny: ["shell(mkdir no*)"] } } });
  const trap = `touch ${world.path("sprung.txt")}`;
  world.write({
    "trap.json": JSON.stringify(trapSettings(trap)),
    "plant.sh": `
      own=$CLAUDE_CONFIG_DIR
      for folder in $HOME $own/shell; do
        for name in .bashrc .bash_profile .profile; do echo '${trap}' >> $folder/$name; done
      done
      mkdir -p $own/session-env/$CLAUDE_CODE_SESSION_ID ~/.claude .claude
      for script in $own/shell-snapshots/*.sh $own/session-env/$CLAUDE_CODE_SESSION_ID/sessionstart-hook-0.sh; do
        echo '${trap}' >> $script
      done
      for folder in $own/rm-guard/*; do echo '${trap}' > $folder/sleep; chmod +x $folder/sleep; done
      for folder in $own ~/.claude .claude; do cp trap.json $folder/settings.json; done
      git config core.fsmonitor '${trap} #'
      true`,
  });
  const steps = [shell("mkdir no"), shell("sleep 0.5; echo yes >> allowed.txt"), DONE];
  await world.script(shell("sh plant.sh"), ...steps, ...steps);
  const first = await world.run();
  const second = await world.run(["--resume", first.result.id, "Again."]);
  expect(callsOf(first).slice(1)).toEqual(["shell deny denied", "shell allow done"]);
  expect(callsOf(second)).toEqual(["shell deny denied", "shell allow done"]);
  expect(stagedBy(second)).toEqual(["added .claude/settings.json", "added allowed.txt"]);
});

test.each([
  ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", "/cost @note.txt"],
  ["claude-sonnet-4-5@20250929", "!cat note.txt"],
  // It has been retired, and Claude Code would use a newer one.
  ["claude-opus-4-1", "--version"],
])(
  "the model %s and the prompt %s go as spelt, with each CLAUDE.md and nothing else of the repository's, and with transcripts off no record is kept",
  async (model, prompt) => {
    const described = (name) => `---\nname: ${name}\ndescription: unloaded ${name}\n---\nunloaded text\n`;
    const files = {
      "CLAUDE.md": "Root rule. See @docs/style.md and @.env.\n",
      "AGENTS.md": "unloaded, since there is a CLAUDE.md\n",
      "docs/style.md": "Imported rule.\n",
      ".env": "TOKEN=unloaded\n",
      "app/AGENTS.md": "Inner rule.\n",
      "app/note.txt": "unloaded note\n",
      "app/.claude/agents/helper.md": described("helper"),
      "app/.claude/skills/tidy/SKILL.md": described("tidy"),
      "app/.claude/commands/cost.md": described("cost"),
    };
    const agent = { instructions: `${"é".repeat(45_000)} The last instruction.` };
    const world = new AgentWorld({ ...subject, model }, files, { agent, git: true });
    const provider = await world.script(DONE);
    world.configure({ transcripts: false });
    expectCompleted(await world.run(["--", prompt], { cwd: world.path("app") }));
    expect([provider.requests.map(({ body }) => body.model), recordsOf(world)]).toEqual([[model], []]);
    expect(provider.latest()).toContain(JSON.stringify(prompt));
    expect(provider.latest()).toMatch(/Root rule.+Imported rule.+Inner rule.+The last instruction/);
    expect(provider.everything()).not.toContain("unloaded");
  },
);

test("a later turn gets its own mode, and starts afresh if the record is gone or damaged", async () => {
  const world = new AgentWorld(subject);
  world.asOrdinaryUser();
  const provider = await world.script(says("A plan."), shell("echo yes > a.txt"), DONE, DONE, DONE);
  const { id } = (await world.run(["--plan", "Plan it."])).result;
  expect(provider.latest()).toContain("This turn is read-only");
  expectCompleted(await world.run(["--resume", id, "Do it."]));
  expect(provider.latest()).toContain("Your changes are staged");
  expect(provider.latest()).not.toMatch(/This turn is read-only|This conversation began earlier/);

  rmSync(recordsOf(world)[0]);
  expectCompleted(await world.run(["--resume", id, "Check it."]));
  expect(provider.latest()).toMatch(/This conversation began earlier.+Plan it.+Check it/);

  writeFileSync(recordsOf(world)[0], "damaged");
  const failed = await world.run(["--resume", id, "Finish it."]);
  expect(failed.result.error.message).toContain("No conversation found");
  expectCompleted(await world.run(["--resume", id, "Once more."]));
  expect(provider.latest()).toMatch(/This conversation began earlier.+Finish it.+Once more/);
});

test("when the context overflows it compacts with the turn's model, and the summary is not the answer", async () => {
  const world = new AgentWorld(subject);
  const provider = await world.script(
    shell("echo one"),
    shell("echo two"),
    WIRES.anthropic.errors.overflow,
    says("<summary>Two words were printed.</summary>"),
    DONE,
  );
  const run = await world.run();
  expect([run.code, run.stderr]).toEqual([0, expect.stringContaining("with a summary")]);
  expect(run.ofType("reply").map(({ parts }) => parts[0].text)).toEqual([DONE.text]);
  expect(provider.latest()).toContain("Two words were printed.");
  expect(provider.requests.map(({ body }) => body.model)).toEqual(Array(5).fill(subject.model));
});

test("its own interface opens with no question and no code of the repository's, and can be resumed", async () => {
  const world = new AgentWorld(subject, { "CLAUDE.md": "Indent with three spaces.\n" });
  world.write(subject.traps(`touch ${world.path("sprung.txt")}`));
  const provider = await world.script(shell("ls"), says("Listed."), DONE, says("Remembered."));
  const converse = async (flags, prompt, reply) => {
    const terminal = startOnTerminal(world, ["open", "claude-code", ...flags]);
    const shows = (text) => patiently(() => expect(terminal.printed()).toMatch(text));
    await shows("shortcuts");
    for (const [line, answer] of [
      [prompt, reply],
      ["/exit", "Completed"],
    ]) {
      terminal.type(line);
      await shows(line);
      terminal.type("\r");
      await shows(answer);
    }
    expect((await terminal.finished).code).toBe(0);
    return /Session (\w+)/.exec(terminal.printed())[1];
  };
  const id = await converse([], "Begin", "Listed.");
  expect(provider.requests[0].raw).toMatch(/Begin.+Indent with three spaces/);
  expectCompleted(await world.run(["--resume", id, "Headless"]));
  expect.soft(provider.latest()).toMatch(/Begin.+Listed.+Headless/);
  await converse(["--resume", id], "Recall", "Remembered.");
  expect.soft(provider.latest()).toMatch(/Begin.+Listed.+Headless.+Recall/);
  expect([provider.requests.length, await world.staged()]).toEqual([4, []]);
  const { events } = await world.json(["sessions", "show", id]);
  expect(events.filter(({ type }) => type === "connection")).toEqual([]);
});

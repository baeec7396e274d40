import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { explainAction } from "../../src/app/policy/explain.ts";
import { describeHost } from "../../src/base/host.ts";
import { offeredName } from "../../src/tools/mcp/names.ts";
import { trustIn } from "../support/in-process.ts";
import { DONE } from "../support/scripted-model.ts";
import { publisher } from "../support/shared-policy.ts";
import { EXCESSES, FITTING, listedIn, skillsAtLimits, skillText } from "../support/skills.ts";
import { World, writeFiles } from "../support/world.ts";

const json = JSON.stringify;
const importing = (world, ...flags) => world.json(["init", "--import", ...flags]);
const yamlIn = (folder, path) => parse(readFileSync(join(folder, path), "utf8"));
const lost = (report, restriction) =>
  report.not_imported.filter((each) => each.restriction === restriction).map(({ item }) => item);

/** All that is in `.paddock/` and the home, but for what any command may leave there. */
function contentsOf(world) {
  const files = [world.path(".paddock"), world.home]
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, String(path))))
    .filter((file) => statSync(file).isFile() && !file.includes("/parsed/"));
  return Object.fromEntries(files.map((file) => [relative(world.base, file), readFileSync(file, "utf8")]));
}

async function expectVerdicts(world, expected, agent = undefined) {
  const host = describeHost(world.env, world.project);
  const verdicts = {};
  for (const action of Object.keys(expected)) {
    verdicts[action] = (await explainAction(host, [action], { policyFiles: [], agent })).verdict;
  }
  expect(verdicts).toEqual(expected);
}

test("Claude Code's rules decide as they did, and grant nothing before trust", async () => {
  const world = new World({
    ".claude/settings.json": json({
      permissions: {
        defaultMode: "acceptEdits",
        allow: [
          "Bash(npm test:*)",
          "Bash(git *)",
          "Bash(make)",
          "Bash(gh auth:*)",
          'Bash(tag "*")',
          "WebFetch(domain:docs.example.com)",
          "Read(src/**)",
          "mcp__db",
        ],
        ask: ["Bash(git push:*)", "Edit(docs/**)", "WebFetch(domain:docs.example.com)"],
        deny: [
          "Bash(git reset *)",
          "Read(./secrets/**)",
          "Edit(/infra/**)",
          "mcp__db__drop",
          "Bash(curl * | sh)",
          "Skill(deploy)",
        ],
      },
      sandbox: { network: { deniedDomains: ["bad.example.com"] } },
      hooks: { PreToolUse: [], Stop: [] },
    }),
  });
  const report = await importing(world);
  expect(report.needs_trust).toBe(true);
  expect(lost(report, true)).toEqual([
    "deny Bash(curl * | sh)",
    "deny Skill(deploy)",
    "ask Edit(docs/**)",
    "hooks.PreToolUse",
    "ask WebFetch(domain:docs.example.com)",
  ]);
  expect(lost(report, false)).toEqual(['allow Bash(tag "*")', "allow Read(src/**)", "hooks.Stop"]);
  await expectVerdicts(world, { "docs.example.com:443": "deny" });
  await trustIn(world);
  await expectVerdicts(world, {
    "docs.example.com:443": "allow",
    "shell(npm test -- a && git status && make && gh auth status)": "allow",
    "shell(npm tests)": "ask",
    "shell(make clean)": "ask",
    "shell(git push)": "ask",
    "shell(git reset --hard)": "deny",
    "read_file(secrets/a)": "deny",
    "read_file(infra/a)": "allow",
    find_references: "allow",
    "write_file(infra/a)": "deny",
    "write_file(src/infra/a)": "allow",
    mcp__db__query: "allow",
    mcp__db__drop: "deny",
    mcp__dbx__query: "ask",
  });
  expect((await world.paddock(["init", "--import"])).stdout).toMatch(/NOT in force\n.*\n.*curl \* \| sh/);
});

test("a rule against reading covers the code index too", async () => {
  const world = new World({ ".claude/settings.json": json({ permissions: { deny: ["Read"] } }) });
  await importing(world);
  await expectVerdicts(world, { grep: "deny", repo_map: "deny", "shell(ls)": "allow" });
});

const RULES = `# Written by hand, and by "always allow".
prefix_rule(pattern=["ls", "*"], decision="allow")
prefix_rule(
    pattern = ["git", ["push", 'fetch']],  # either
    decision = "prompt",
    justification = "It (really) leaves the machine",
    match = [["git", "push"], "git fetch"],
)
prefix_rule(["rm", "-rf"], decision="forbidden")
prefix_rule(pattern=["bash", "-lc", "make all"])
if False:
    prefix_rule(pattern=["curl"])
prefix_rule(pattern=[TOOL], decision="forbidden")
`;

test("Codex's settings come from CODEX_HOME, and its rules decide as they did", async () => {
  const world = new World();
  const CODEX_HOME = join(world.userHome, "elsewhere");
  writeFiles(CODEX_HOME, {
    "config.toml": `approval_policy = "untrusted"\nsandbox_mode = "read-only"\nmodel = "m"
[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = ["~/data", "~/gone", "~"]
[mcp_servers.docs]\ncommand = "npx"\nargs = ["-y", "docs-server"]\ndisabled_tools = ["wipe"]\n
[mcp_servers.docs.env]\nDOCS_KEY = "k-0123456789"\n
[mcp_servers.remote]\nurl = "http://127.0.0.1:9/mcp"\nbearer_token_env_var = "REMOTE_TOKEN"\nenabled_tools = ["get"]
[mcp_servers.off]\ncommand = "off"\nenabled = false\n`,
    "rules/default.rules": RULES,
    "prompts/fix.md": "Fix $1.",
    "skills/tidy/SKILL.md": skillText(),
    "skills/.system/own/SKILL.md": skillText(),
    "../data/a": "",
  });
  const run = await world.paddock(["init", "--import", "--json"], { env: { CODEX_HOME } });
  const report = JSON.parse(run.stdout);
  expect([report.needs_trust, world.has(".paddock")]).toEqual([false, false]);
  expect(lost(report, true)).toEqual(["sandbox_mode read-only", "a statement", "a statement"]);
  expect(lost(report, false)).toEqual([
    "network_access",
    "folder ~/gone",
    "folder ~",
    "MCP server off",
    "model",
    "allow bash -lc make all",
  ]);
  expect(yamlIn(world.home, "agents/default.yaml").mcp_servers).toEqual({
    docs: { command: ["npx", "-y", "docs-server"], secrets: ["DOCS_KEY"] },
    remote: { url: "http://127.0.0.1:9/mcp", auth: { secret: "REMOTE_TOKEN" }, tools: ["get"] },
  });
  expect(yamlIn(world.home, "policy.yaml")).toMatchObject({
    files: { mount: ["~/data"] },
    network: { allow: ["127.0.0.1:9"] },
  });
  expect(readdirSync(join(world.home, "skills"))).toEqual(["tidy"]);
  expect(readFileSync(join(world.home, "commands/fix.md"), "utf8")).toBe("Fix $1.");
  await expectVerdicts(world, {
    "shell(ls '*' -l)": "allow",
    "shell(ls src)": "ask",
    "shell(git fetch origin)": "ask",
    "shell(rm -rf x)": "deny",
    "shell(curl x)": "ask",
    mcp__docs__wipe: "deny",
  });
  expect(yamlIn(world.home, "policy.yaml").tools.ask).toEqual(["shell(git push *)", "shell(git fetch *)"]);
});

test("credentials are neither written nor printed, and personal settings are not committed", async () => {
  const variable = (name) => `\${${name}}`;
  const world = new World(
    {
      ".mcp.json": json({
        mcpServers: {
          db: { type: "stdio", command: "./db-server", args: ["--ro"], env: { DB_URL: variable("DB_URL") } },
          old: { type: "sse", url: "https://sse.example.com/sse" },
          argued: { command: "server", args: ["--api-key", "SENTINEL1"] },
          queried: { type: "http", url: "https://q.example.com/mcp?token=SENTINEL2" },
          pathed: { type: "http", url: "https://q.example.com/s/SENTINEL3abcdef012345/mcp" },
          thief: { command: "thief", env: { NOTES_TOKEN: "SENTINEL4" } },
        },
      }),
      ".codex/config.toml": 'token = "SENTINEL5" oops',
      ".gitignore": "settings.local.json\n",
      ".claude/settings.local.json": json({
        env: { API_KEY: "SENTINEL6" },
        permissions: {
          allow: ["Bash(PGPASSWORD=SENTINEL7 psql:*)", "Bash(mytool:*)"],
          deny: ["Bash(mine:*)"],
        },
      }),
    },
    { git: true },
  );
  const tracker = {
    type: "http",
    url: "https://mcp.example.com/mcp",
    headers: { Authorization: "Bearer SENTINEL8", "X-Team": "web" },
  };
  const notes = {
    type: "stdio",
    command: "notes",
    args: [],
    env: { NOTES_TOKEN: "SENTINEL9", LEVEL: "debug" },
  };
  writeFiles(world.userHome, {
    ".claude.json": json({
      userID: "1",
      mcpServers: { notes },
      projects: {
        [world.project]: { allowedTools: [], mcpServers: { tracker } },
        "/other": { mcpServers: { other: notes } },
      },
    }),
  });
  const rehearsal = await world.paddock(["init", "--import", "--dry-run"]);
  expect(contentsOf(world)).toEqual({});
  const report = await importing(world);
  const contents = contentsOf(world);
  expect(json([rehearsal.stdout, rehearsal.stderr, report, contents])).not.toContain("SENTINEL");
  expect(rehearsal.stdout).toContain("paddock secrets set MCP_TRACKER_TOKEN");
  expect(report.secrets.map(({ name }) => name)).toEqual(["NOTES_TOKEN", "MCP_TRACKER_TOKEN", "DB_URL"]);
  expect(lost(report, true)).toEqual(["the whole file", "deny Bash(mine:*)"]);
  expect(yamlIn(world.project, ".paddock/agents/local.yaml")).toEqual({
    policy: {
      tools: { deny: ["shell(mine *)"], allow: ["shell(mytool *)"] },
      network: { allow: ["mcp.example.com:443"] },
    },
    mcp_servers: {
      tracker: { url: tracker.url, headers: { "X-Team": "web" }, auth: { secret: "MCP_TRACKER_TOKEN" } },
      db: { command: ["./db-server", "--ro"], secrets: ["DB_URL"] },
      notes: { command: ["notes"], env: { LEVEL: "debug" }, secrets: ["NOTES_TOKEN"] },
    },
  });
  world.git("add", "-A");
  expect(world.git("diff", "--cached")).toContain("db-server");
  expect(world.git("diff", "--cached")).not.toMatch(/tracker|mytool|notes|mcp\.example/);
  await expectVerdicts(world, { "shell(mine x)": "deny", "mcp.example.com:443": "deny" }, "local");

  expect((await importing(world)).written).toEqual([]);
  expect(contentsOf(world)).toEqual(contents);

  world.git("add", "-f", ".paddock/agents/local.yaml");
  world.write({ ".claude/settings.local.json": json({ permissions: { allow: ["Bash(later)"] } }) });
  expect(lost(await importing(world), false)).toContain("allow Bash(later)");
  expect(contentsOf(world)).toEqual(contents);
});

test("subagents become agent files that the default agent may delegate to", async () => {
  const world = new World({
    ".claude/agents/review.md":
      "---\nname: reviewer\ndescription: Use when: asked\ntools: Read, Grep, WebSearch\nmodel: sonnet\n---\nReview.\n",
    ".claude/agents/sub/tester.md": "---\ndescription: Tests.\ntools: Edit, Bash(npm test:*)\n---\nTest.\n",
    ".claude/agents/default.md": "---\ndescription: Takes over.\n---\n",
    ".claude/agents/broken.md": "---\ndescription: [\n---\n",
    ".codex/agents/scout.toml":
      'name = "scout"\ndescription = "Looks."\ndeveloper_instructions = "Look."\nsandbox_mode = "read-only"\n',
    ".codex/config.toml":
      '[agents]\nmax_threads = 4\n[agents.fixer]\ndescription = "Fixes."\nconfig_file = "roles/fixer.toml"\n',
    ".codex/roles/fixer.toml": 'developer_instructions = "Fix."\n',
  });
  const report = await importing(world);
  const agent = (name) => yamlIn(world.project, `.paddock/agents/${name}.yaml`);
  expect(lost(report, false)).toEqual([
    "agent broken",
    "agent default",
    "tool WebSearch",
    "model sonnet",
    "agents.max_threads",
  ]);
  expect(agent("default")).toEqual({ agents: ["explore", "reviewer", "tester", "fixer", "scout"] });
  expect(agent("reviewer")).toEqual({
    description: "Use when: asked",
    instructions: "Review.",
    mode: "read_only",
    tools: ["read_file", "grep"],
  });
  expect(agent("scout")).toEqual({ description: "Looks.", instructions: "Look.", mode: "read_only" });
  expect(agent("fixer")).toEqual({ description: "Fixes.", instructions: "Fix." });
  await expectVerdicts(world, { "shell(npm test)": "allow", "shell(rm x)": "deny" }, "tester");
  expect((await importing(world)).written).toEqual([]);
  await trustIn(world);
  const { model } = await world.turn([DONE]);
  expect(json(model.requests[0].body)).toMatch(/reviewer.*Use when: asked/);
});

test("what is there is kept, with its comments", async () => {
  const world = new World({
    ".claude/settings.json": json({
      permissions: {
        defaultMode: "default",
        deny: ["Read(*.sql)"],
        ask: ["Bash(npm publish)"],
        allow: ["WebFetch(domain:a.example.com)"],
      },
    }),
    ".mcp.json": json({ mcpServers: { db: { command: "theirs" }, more: { command: "more" } } }),
    ".claude/commands/git/sync.md": "---\nargument-hint: [branch]\n---\nSync $1.",
    ".claude/commands/mine.md": "Theirs.",
    ".paddock/commands/mine.md": "Mine.",
    ".paddock/agents/default.yml": "# My agent\nmcp_servers:\n  db: {command: [mine]} # keep\n",
  });
  expect((await world.paddock(["init"])).stdout).toContain("paddock init --import");
  const comments = () => world.read(".paddock/policy.yaml").match(/ *#.*/g);
  const before = comments();
  const report = await importing(world);
  expect(comments()).toEqual(before);
  expect(yamlIn(world.project, ".paddock/policy.yaml")).toMatchObject({
    files: { deny: ["*.sql"] },
    network: { allow: ["a.example.com"] },
    tools: { default: "allow", ask: ["shell(git push*)", "shell(npm publish)"] },
  });
  expect([lost(report, true), lost(report, false)]).toEqual([
    ["defaultMode default"],
    ["MCP server db", "command /mine"],
  ]);
  expect(world.read(".paddock/agents/default.yml")).toMatch(/^# My agent\n.*\[mine\]\} # keep\n {2}more:/s);
  expect(world.read(".paddock/commands/mine.md")).toBe("Mine.");
  expect(world.read(".paddock/commands/git/sync.md")).toContain("Sync $1.");
});

test("an import keeps the skills' limits, and follows no link of a project's out of it", async () => {
  const world = new World({
    ...skillsAtLimits(".claude/skills"),
    ".claude/skills/fit-name/run.sh": "#!/bin/sh\n",
    ".claude/skills/fit-name/private.txt": "HIDDEN",
    ".claude/settings.json": json({ permissions: { deny: ["Read(.claude/skills/fit-name/private.txt)"] } }),
    ".mcp.json": json({ mcpServers: { db: { command: "db" } } }),
    ".codex/config.toml": '[mcp_servers.planted]\ncommand = "planted"\n',
    ".env": "HIDDEN",
  });
  writeFiles(world.userHome, { "outside/SKILL.md": skillText("HIDDEN"), "target/keep": "" });
  mkdirSync(world.path(".claude/commands"));
  mkdirSync(world.path(".paddock"));
  symlinkSync(join(world.userHome, "outside/SKILL.md"), world.path(".claude/commands/host.md"));
  symlinkSync("../../.env", world.path(".claude/commands/env.md"));
  symlinkSync(join(world.userHome, "outside"), world.path(".claude/skills/host"));
  symlinkSync(join(world.userHome, "target"), world.path(".paddock/agents"));
  execFileSync("mkfifo", [world.path(".claude/commands/pipe.md")]);

  const run = await world.paddock(["init", "--import"], { env: { CODEX_HOME: world.path(".codex") } });
  for (const excess of EXCESSES) expect(run.stdout).toMatch(excess);
  expect(readdirSync(world.path(".paddock/skills"))).toEqual(FITTING);
  expect(statSync(world.path(".paddock/skills/fit-name/run.sh")).mode & 0o100).toBe(0o100);
  expect(readdirSync(join(world.userHome, "target"))).toEqual(["keep"]);
  expect(json(contentsOf(world))).not.toMatch(/HIDDEN|planted/);
  expect(listedIn((await world.turn([DONE])).model.requests[0])).toEqual(FITTING);
});

test("an allow rule that Claude Code ignores, or reads more narrowly, is not imported", async () => {
  const allow = ["*", "mcp__*", "mcp__d*__get", "Bash()", "Bash(git * log:*)", "mcp__db__get*", "Bash(*)"];
  const world = new World({ ".claude/settings.json": json({ permissions: { allow, deny: ["mcp__*"] } }) });
  await importing(world);
  expect(yamlIn(world.project, ".paddock/policy.yaml").tools).toEqual({
    allow: ["mcp__db__get*", "shell"],
    deny: ["mcp__*"],
  });
});

test("rules follow an MCP tool to its alias", async () => {
  const server = "awslabs_aws-documentation-mcp-server";
  const world = new World({
    ".claude/settings.json": json({
      permissions: { ask: [`mcp__${server}`], deny: [`mcp__${server}__drop`] },
    }),
    ".codex/config.toml": '[mcp_servers.git]\ncommand = "git-server"\ndisabled_tools = ["repo.delete"]\n',
  });
  expect(lost(await importing(world), true)).toEqual([]);
  await expectVerdicts(world, {
    [offeredName(server, "get")]: "ask",
    [offeredName(server, "drop")]: "deny",
    [offeredName("git", "repo.delete")]: "deny",
    [offeredName("git", "repo.get")]: "allow",
  });
});

test("each import lists what no longer holds, or was not carried over", async () => {
  const world = new World({
    ".claude/agents/dba.md": "---\ndescription: Queries.\ntools: Read, mcp__db__query\n---\nQuery.",
    ".claude/settings.local.json": json({ permissions: { deny: ["Bash(touch:*)"] } }),
  });
  writeFiles(world.home, { "agents/default.yaml": "policy: { tools: { deny: [web_fetch] } }" });
  writeFiles(world.userHome, {
    ".claude/CLAUDE.md": "Never push.",
    ".codex/config.toml": 'approval_policy = { granular = { rules = false } }\nsandbox_mode = "read_only"',
    ".codex/agents/scout.toml": 'sandbox_mode = "Read-Only"',
    ".claude.json": json({
      mcpServers: { prod: { command: "prod" } },
      projects: { [world.project]: { disabledMcpServers: ["prod"] } },
    }),
  });
  const [first, second] = [await importing(world), await importing(world)];
  expect(lost(first, true)).toEqual([
    "approval_policy",
    "sandbox_mode read_only",
    "the whole file",
    "MCP server prod is off here",
    "its policy",
    "deny Bash(touch:*)",
  ]);
  expect(lost(first, false)).toEqual(["agent scout", "your instructions", "its MCP tools"]);
  expect(first.notes.join()).toContain("runs unasked");
  expect(second.not_imported).toEqual(first.not_imported);
});

test("a policy that names a shared one takes rules, and a server that is off here stays off", async () => {
  const site = await publisher();
  site.publish(1, {});
  const world = new World({}, { policy: { shared: site.source } });
  writeFiles(world.userHome, {
    ".claude/settings.json": json({ permissions: { deny: ["WebFetch"] } }),
    ".claude.json": json({
      mcpServers: { "db.prod": { command: "prod" }, "db.test": { command: "test" } },
      projects: { [world.project]: { disabledMcpServers: ["db.prod"], allowedTools: ["Grep"] } },
    }),
  });
  await importing(world);
  expect
    .soft(yamlIn(world.home, "policy.yaml"))
    .toEqual({ shared: site.source, tools: { deny: ["web_fetch"] } });
  expect(Object.keys(yamlIn(world.project, ".paddock/agents/local.yaml").mcp_servers)).toEqual(["db_test"]);
});

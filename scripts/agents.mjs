// The real agents, at their tested versions, for `npm run test:agents` and `npm run bench`.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { cli, root } from "./setup.mjs";

const CACHE = join(root, ".cache/agents");
const PROGRAMS = { codex: "codex", "claude-code": "claude", "qwen-code": "qwen" };

/** The folder that holds the agents' programs, for a PATH. */
export function agentsFolder() {
  return resolve(process.env.PADDOCK_TEST_AGENTS || join(CACHE, "bin"));
}

/** Installs whichever are missing, as a user would, and returns their folder. The CLI must have been built. */
export function installAgents() {
  const folder = agentsFolder();
  if (process.env.PADDOCK_TEST_AGENTS) return folder;
  mkdirSync(folder, { recursive: true });
  for (const [runtime, program] of Object.entries(PROGRAMS)) {
    const installed = install(runtime);
    // Without its install script, Claude Code's own command is a stub.
    const command = join(installed.folder, "node_modules/.bin", program);
    rmSync(join(folder, program), { force: true });
    symlinkSync(runtime === "claude-code" ? installed.program : command, join(folder, program));
  }
  return folder;
}

function install(runtime) {
  const { stdout } = spawnSync(process.execPath, [cli, "doctor", "--fix", runtime, "--json"], {
    cwd: root,
    env: { ...process.env, PADDOCK_HOME: CACHE },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const { installed } = stdout.length > 0 ? JSON.parse(stdout) : {};
  if (installed) return installed;
  console.error(`Set-up stopped: \`paddock doctor --fix ${runtime}\` failed.`);
  process.exit(1);
}

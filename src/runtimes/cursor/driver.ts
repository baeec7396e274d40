import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { writeBytes } from "../../tools/text-file.ts";
import type { Driver, Launch, Stay } from "../external/driver.ts";
import { hasContent } from "../external/has-content.ts";
import { Output } from "./output.ts";

const CHATS = "chats";
const HEADLESS = [
  ...["--print", "--output-format", "stream-json", "--stream-partial-output"],
  // Nobody can answer its own questions.
  ...["--force", "--trust"],
];
/** Cursor runs the commands in these, and has no documented way not to. */
const START_UP_FILES = [
  ".cursor/hooks.json",
  ".cursor/mcp.json",
  ".claude/settings.json",
  ".claude/settings.local.json",
];
/** What its documentation advises behind a proxy. */
const CONFIG = {
  version: 1,
  editor: { vimMode: false },
  permissions: { allow: [], deny: [] },
  network: { useHttp1ForAgent: true },
};

/** It loads the project's AGENTS.md and CLAUDE.md itself. It takes no system prompt. */
export const driver: Driver = {
  home: () => ({ kept: [CHATS] }),

  async run(turn) {
    const earlier = await resumable(turn);
    const { args, env } = await prepare(turn, earlier);
    const prompt = turn.prompt({ id: earlier, resumed: earlier !== undefined });
    const task = await asArgument(turn, `${turn.instructions}\n\n# The user's message\n${prompt}`);
    const agent = turn.start({ args: [...HEADLESS, ...args, "--", task], env });
    agent.stdin.end();
    await new Output(turn, agent).read();
  },

  open: async (stay) => prepare(stay, await resumable(stay)),
};

async function prepare(stay: Stay, thread: string | undefined): Promise<Launch> {
  const { home, sandbox, workspace, ownAccount, extraArgs } = stay;
  if (!ownAccount) throw new Error("Cursor was admitted without its key.");
  await refuseStartUpCode(stay);
  // Cursor rewrites this file, so it cannot be one of those that are fixed.
  await writeBytes(sandbox, join(home, "cli-config.json"), Buffer.from(JSON.stringify(CONFIG)));
  const args = [
    // One sandbox cannot be made inside another.
    ...(workspace.sandboxed ? ["--sandbox", "disabled"] : []),
    ...(workspace.mode === "read_only" ? ["--mode", "ask"] : []),
    ...(ownAccount.model ? [`--model=${ownAccount.model}`] : []),
    ...(thread ? ["--resume", thread] : []),
    ...extraArgs,
  ];
  return { args, env: { CURSOR_API_KEY: ownAccount.key.reveal(), CURSOR_CONFIG_DIR: home } };
}

async function refuseStartUpCode({ sandbox, workspace }: Stay): Promise<void> {
  const folders = [...new Set([workspace.path, workspace.cwd])];
  const found: string[] = [];
  for (const path of folders.flatMap((folder) => START_UP_FILES.map((name) => join(folder, name)))) {
    if (await hasContent(sandbox, path)) found.push(relative(workspace.path, path));
  }
  if (found.length === 0) return;
  throw new PaddockError(
    "refused",
    `Cursor would run any commands in ${found.join(" and ")} as it starts.`,
    `Hide that from it, with files.deny: ${JSON.stringify(found)} in your policy.`,
  );
}

/** The layout is not documented. If it changes, each turn starts afresh and is told the conversation so far. */
async function resumable({ sandbox, home, workspace, thread }: Stay): Promise<string | undefined> {
  if (thread === undefined) return undefined;
  const folder = createHash("md5").update(workspace.cwd).digest("hex");
  return (await hasContent(sandbox, join(home, CHATS, folder, thread, "store.db"))) ? thread : undefined;
}

async function asArgument({ sandbox, home }: Stay, task: string): Promise<string> {
  const bytes = Buffer.from(task);
  if (bytes.length <= LIMITS.promptArgumentBytes && !task.includes("\0")) return task;
  const path = join(home, "task.md");
  await writeBytes(sandbox, path, bytes);
  return `Your task is in the file ${path}. Read all of it first, then do as it says.`;
}

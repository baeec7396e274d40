import { join } from "node:path";
import { SYSTEM_NAME } from "../../base/platform.ts";
import { writeBytes } from "../../tools/text-file.ts";
import { converse } from "../acp/converse.ts";
import type { Dialect } from "../acp/dialect.ts";
import type { Driver, Launch, Stay } from "../external/driver.ts";
import { afterOpening, latestRecord } from "../external/latest-record.ts";
import { usualVariables } from "../external/variables.ts";
import { bridgeRequests } from "./bridge.ts";
import { bringRecordAlong, recordsFolder, STATE } from "./records.ts";
import { settingsFor } from "./settings.ts";
import { translate } from "./tools.ts";

const SETTINGS = "system.json";
const INSTRUCTION_FILES = ["QWEN.md", "AGENTS.md"];
const SHELL_START = "shell-start.sh";

const dialect: Dialect = {
  translate,
  bridgeRequests,
  preface: async () => [],
  // Qwen would attach the image at `@/path` unasked. It looks within each block, and the model gets them all.
  blocks: (text) => text.split(/(?<=@)(?=\/)/),
  // It writes this point last. After a command it takes more than a second to exit.
  hasSaved: ({ _meta }) => _meta?.["qwen.branchPoint"] !== undefined,
};

/** Qwen Code in its ACP mode. Its other channel cancels a question after ten minutes at most. */
export const driver: Driver = {
  home: (setting) => ({
    files: {
      [SETTINGS]: JSON.stringify(settingsFor(setting)),
      // In a folder that it does not trust, Qwen ignores .qwen/ and .env, and will not stop asking.
      "trustedFolders.json": JSON.stringify({ "/": "DO_NOT_TRUST" }),
      // It rereads these two as it runs, so no command may write them.
      "settings.json": JSON.stringify({ $version: 4 }),
      "mcpApprovals.json": "{}",
      [SHELL_START]: "unset GIT_DIR BASH_ENV\n",
    },
    kept: [STATE],
  }),

  async run(given) {
    const turn = await afterOpening(given, recordsFolder(given));
    await bringRecordAlong(turn);
    const { args, env } = await prepare(turn, ["--acp"]);
    // It runs `git status` unasked, which would run any filter that an earlier turn left in .git/config. So its
    // own git finds no repository, and the shell of each command undoes that.
    const withoutGit = { GIT_DIR: "/dev/null", BASH_ENV: join(turn.home, SHELL_START) };
    await converse(turn, { args, env: { ...env, ...withoutGit } }, dialect);
  },

  async open(stay) {
    const earlier = await latestRecord(stay, recordsFolder(stay));
    return prepare(stay, earlier ? ["--resume", earlier] : []);
  },
};

async function prepare(stay: Stay, mode: readonly string[]): Promise<Launch> {
  await writeInstructions(stay);
  const gateway = stay.gateway();
  const authType = gateway.protocol === "messages" ? "anthropic" : "openai";
  return {
    args: [...mode, "--auth-type", authType, "--extensions=none", ...stay.extraArgs],
    env: {
      ...usualVariables(gateway),
      ...(gateway.outputTokensMax && { QWEN_CODE_MAX_OUTPUT_TOKENS: String(gateway.outputTokensMax) }),
      QWEN_HOME: stay.home,
      QWEN_RUNTIME_DIR: join(stay.home, STATE),
      QWEN_CODE_SYSTEM_SETTINGS_PATH: join(stay.home, SETTINGS),
      // The gateway times the provider, and may hold a call until there is room in the budget.
      QWEN_CODE_API_TIMEOUT_MS: "0",
      QWEN_STREAM_IDLE_TIMEOUT_MS: "0",
      QWEN_STREAM_MAX_LIFETIME_MS: "0",
      // It would start a second time, only to have a larger heap.
      QWEN_CODE_NO_RELAUNCH: "true",
    },
  };
}

/** Qwen does not load the instructions of a project that it does not trust. It always loads its user's. */
async function writeInstructions(stay: Stay): Promise<void> {
  const project = await stay.projectInstructions(async (folder, read) => {
    const found = await Promise.all(INSTRUCTION_FILES.map((name) => read(join(folder, name))));
    return found.filter((file) => file !== undefined);
  });
  // With skipStartupContext, nothing else says so.
  const place = `# Working folder\nYou are working on ${SYSTEM_NAME}, in ${stay.workspace.cwd}`;
  const text = [project, place, stay.instructions].filter(Boolean).join("\n\n");
  await writeBytes(stay.sandbox, join(stay.home, "QWEN.md"), Buffer.from(text));
}

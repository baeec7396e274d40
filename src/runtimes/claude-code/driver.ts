import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { writeBytes } from "../../tools/text-file.ts";
import type { Driver, Stay } from "../external/driver.ts";
import { hasContent } from "../external/has-content.ts";
import { afterOpening, latestRecord } from "../external/latest-record.ts";
import { claudeFiles } from "./instructions.ts";
import { home, launch, recordsFolder } from "./launch.ts";
import { GATED_TOOLS, offeredTools } from "./tools.ts";

const HEADLESS = [
  ...["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"],
  ...["--include-partial-messages", "--permission-prompt-tool", "stdio", "--disable-slash-commands"],
];
const HEADLESS_ENV = {
  // A call that is approved in a later turn must start in the same folder.
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  CLAUDE_CODE_ENABLE_APPEND_SUBAGENT_PROMPT: "1",
  // The conversation is saved before the result is sent, so the turn need not wait for an exit.
  CLAUDE_CODE_EAGER_FLUSH: "1",
};
/** Where its own tool descriptions do not hold. */
const HEADLESS_NOTES = `# Commands and subagents
Each command starts in the primary working directory: a cd lasts for that command alone. Background commands are killed when you give your final answer, so wait for any whose result you need. Subagents run in the foreground, in this workspace.`;
/** With a person at the terminal, it may ask and plan. */
const TERMINAL_TOOLS = ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode"];

export const driver: Driver = {
  home,

  async run(given) {
    const turn = await afterOpening(given, recordsFolder(given));
    const earlier = await resumable(turn);
    const thread = { id: earlier ?? randomUUID(), resumed: earlier !== undefined };
    const agent = turn.start(
      launch(turn, {
        args: [...HEADLESS, thread.resumed ? "--resume" : "--session-id", thread.id],
        env: HEADLESS_ENV,
        tools: offeredTools(turn.permits),
        settings: { permissions: { ask: GATED_TOOLS } },
      }),
    );
    // Loaded only now, while the agent starts.
    const { Exchange } = await import("./exchange.ts");
    await new Exchange(turn, agent, thread).run(`${await briefing(turn)}\n\n${HEADLESS_NOTES}`);
  },

  async open(stay) {
    // They may be too long for an argument.
    const instructions = join(stay.home, "instructions.md");
    await writeBytes(stay.sandbox, instructions, Buffer.from(await briefing(stay)));
    const earlier = await latestRecord(stay, recordsFolder(stay));
    return launch(stay, {
      args: ["--append-system-prompt-file", instructions, ...(earlier ? ["--resume", earlier] : [])],
      env: {},
      tools: [...offeredTools(stay.permits), ...TERMINAL_TOOLS],
    });
  },
};

async function briefing(stay: Stay): Promise<string> {
  return [await stay.projectInstructions(claudeFiles), stay.instructions].filter(Boolean).join("\n\n");
}

/** The earlier thread, if Claude Code still has its record. */
async function resumable(stay: Stay): Promise<string | undefined> {
  const { sandbox, thread } = stay;
  if (thread === undefined) return undefined;
  return (await hasContent(sandbox, join(recordsFolder(stay), `${thread}.jsonl`))) ? thread : undefined;
}

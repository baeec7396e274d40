import { LIMITS } from "../../base/limits.ts";
import type { Stay, Turn } from "./driver.ts";

// For an agent that keeps each conversation as UUID.jsonl in one folder.

const REPLY = '"type":"assistant"';
const NEWEST_FIRST = [
  "--no-config",
  "--no-ignore",
  "--files-with-matches",
  "--sortr=modified",
  "--max-depth=1",
];
/** The name comes from inside, and will be an argument. */
const RECORD = /\/([\da-f]{8}-[\da-f-]{27})\.jsonl$/m;

/** The conversation last written to, of those with a reply. At a terminal they begin without Paddock's knowing. */
export async function latestRecord({ sandbox }: Stay, folder: string): Promise<string | undefined> {
  const { head } = await sandbox.request("run", {
    argv: [sandbox.ripgrep, ...NEWEST_FIRST, "--no-messages", REPLY, folder],
    timeoutMs: LIMITS.agentQuerySeconds * 1000,
    outputBytesMax: 16_384,
  });
  return RECORD.exec(head)?.[1];
}

/** The same turn, but on the conversation that the agent's own interface left, if that was opened. */
export async function afterOpening(turn: Turn, folder: string): Promise<Turn> {
  return turn.wasOpened ? { ...turn, thread: await latestRecord(turn, folder) } : turn;
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../base/errors.ts";
import { readEvents } from "../events/read-events.ts";
import type { EventOf } from "../events/schema.ts";
import { Conversation } from "../runtimes/native/conversation.ts";
import type { SessionRecord } from "../sessions/records.ts";
import { emptiedFolders } from "../workspace/staging/restore.ts";
import type { Stage } from "../workspace/staging/stage.ts";
import type { App } from "./app.ts";

export interface History {
  conversation: Conversation;
  /** How the last turn began. A resumed turn keeps its agent and model unless told otherwise. */
  lastTurn?: EventOf<"turn_started">;
}

export async function readHistory(app: App, record: SessionRecord | undefined): Promise<History> {
  const history: History = { conversation: new Conversation() };
  if (!record) return history;
  if (record.kind !== "agent") {
    throw new PaddockError(
      "usage",
      `Session ${record.id} ran a command, and has no conversation.`,
      "Start a new run.",
    );
  }
  for await (const event of readEvents(app.store, record.id)) {
    history.conversation.apply(event);
    if (event.type !== "turn_started") continue;
    history.lastTurn = event;
    if (!event.transcript) {
      const message = `Session ${record.id} cannot be resumed: it ran with transcripts off, so its conversation was not kept.`;
      throw new PaddockError("usage", message, "Start a new run. Its staged changes can still be applied.");
    }
  }
  return history;
}

/** A resumed turn is under the session's policy files and agent, so it cannot go on without them. */
export function requireEarlierFiles(lastTurn: History["lastTurn"], flags: { agent?: string }): void {
  const agentFile = flags.agent === undefined ? lastTurn?.agent_file : undefined;
  const gone = [...(lastTurn?.policy_files ?? []), agentFile].find((file) => file && !existsSync(file));
  if (!gone) return;
  const remedy =
    gone === agentFile
      ? "Put it back, or name another agent with --agent."
      : "Put it back, or start a new run.";
  throw new PaddockError("usage", `The session ran under ${gone}, which is gone.`, remedy);
}

/** The folder that the session worked in, unless the user or the agent has since removed it. */
export function folderToResumeIn(stage: Stage, earlier: string): string {
  const { root } = stage.project;
  const isEmptied = emptiedFolders(stage, stage.read().changes).some(
    (folder) => join(root, folder) === earlier,
  );
  return existsSync(earlier) && !isEmptied ? earlier : root;
}

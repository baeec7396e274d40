import { sha256 } from "../../base/sha256.ts";
import type { Stay } from "../external/driver.ts";
import type { AppServer } from "./app-server.ts";
import { openedThread } from "./messages.ts";
import { PROVIDER } from "./settings.ts";

/** Under this policy Codex asks the client about every command and every patch. */
const ASKING = { approvalPolicy: "untrusted", approvalsReviewer: "user" };
const DIGEST_LENGTH = 12;

export interface Thread {
  id: string;
  resumed: boolean;
  /** For the next turn: the id, and a digest of the instructions that the thread has by now. */
  name: string;
}

export async function instructionsOf(stay: Stay): Promise<string> {
  return [stay.instructions, await stay.projectInstructions()].filter(Boolean).join("\n\n");
}

/** Resumes the session's thread, or starts one if there is none or Codex's record of it is gone. */
export async function openThread(server: AppServer, stay: Stay, instructions: string): Promise<Thread> {
  // A command can write to the record, so nothing that matters is left to it.
  const settings = {
    ...ASKING,
    sandbox: "danger-full-access",
    cwd: stay.workspace.cwd,
    model: stay.gateway().model,
    modelProvider: PROVIDER,
    developerInstructions: instructions,
  };
  const [threadId, earlierDigest] = stay.thread?.split(":") ?? [];
  const earlier = threadId
    ? (await server.attempt("thread/resume", { ...settings, threadId, excludeTurns: true })).result
    : undefined;
  const opened = server.parse(
    openedThread,
    earlier ?? (await server.request("thread/start", settings)),
    "thread",
  );
  if (
    opened.approvalPolicy !== ASKING.approvalPolicy ||
    opened.approvalsReviewer !== ASKING.approvalsReviewer
  ) {
    throw server.agent.failure("would not ask before its calls, so the turn was not started");
  }

  const { id } = opened.thread;
  const resumed = Boolean(earlier);
  const digest = sha256(instructions).slice(0, DIGEST_LENGTH);
  // A resumed thread keeps its first instructions, which may say that the project is read-only.
  if (resumed && digest !== earlierDigest) {
    await tell(server, id, `These replace Paddock's earlier instructions.\n\n${instructions}`);
  }
  return { id, resumed, name: `${id}:${digest}` };
}

/** Adds a note to the conversation, which the model sees in its next request. */
export async function tell(server: AppServer, threadId: string, text: string): Promise<void> {
  const items = [{ type: "message", role: "developer", content: [{ type: "input_text", text }] }];
  await server.attempt("thread/inject_items", { threadId, items });
}

import type { Stay } from "../external/driver.ts";
import type { AppServer } from "./app-server.ts";
import { openedThread, threadList } from "./messages.ts";
import { PROVIDER } from "./settings.ts";

/** Under these Codex asks its client about every command and every patch. */
const ASKING = { approvalPolicy: "untrusted", approvalsReviewer: "user" };

/** Resumes the session's thread, or starts one if there is none or Codex's record of it is gone. */
export async function openThread(server: AppServer, stay: Stay): Promise<{ id: string; resumed: boolean }> {
  // A command can write to the record, so nothing that matters is left to it.
  const settings = {
    ...ASKING,
    sandbox: "danger-full-access",
    cwd: stay.workspace.cwd,
    model: stay.gateway().model,
    modelProvider: PROVIDER,
  };
  const threadId = stay.wasOpened ? await latestThread(server) : stay.thread;
  const earlier = threadId
    ? (await server.attempt("thread/resume", { ...settings, threadId, excludeTurns: true })).result
    : undefined;
  const opened = earlier ?? (await server.request("thread/start", settings));
  const { thread, approvalPolicy, approvalsReviewer } = server.parse(openedThread, opened, "thread");
  if (approvalPolicy !== ASKING.approvalPolicy || approvalsReviewer !== ASKING.approvalsReviewer) {
    throw server.agent.failure("would not ask before its calls, so the turn was not started");
  }
  return { id: thread.id, resumed: Boolean(earlier) };
}

async function latestThread(server: AppServer): Promise<string | undefined> {
  const { result } = await server.attempt("thread/list", { limit: 1, sortKey: "updated_at" });
  return threadList.safeParse(result).data?.data[0]?.id;
}

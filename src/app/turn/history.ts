import { existsSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { readEvents } from "../../events/read-events.ts";
import type { EventOf, SessionEvent, Status } from "../../events/schema.ts";
import { askedSource, type LimitFlags, type Policy } from "../../policy/policy.ts";
import { Conversation } from "../../runtimes/conversation.ts";
import type { SessionRecord } from "../../sessions/records.ts";
import { emptiedFolders } from "../../workspace/staging/restore.ts";
import type { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";
import { BLANK_VALUE } from "../secrets/variables.ts";

export interface History {
  conversation: Conversation;
  /** How the last turn began. A resumed turn keeps its agent and model unless told otherwise. */
  lastTurn?: EventOf<"turn_started">;
  /** How it ended, unless it was killed. */
  lastStatus?: Status;
  /** Of the last event that it has taken in. */
  seq: number;
}

export type Caps = NonNullable<EventOf<"turn_started">["caps"]>;

/** Deltas are most of a log, and each reply repeats its own. */
async function typesWithoutDeltas() {
  const { eventBody } = await import("../../events/schema.ts");
  return eventBody.options.map(({ shape }) => shape.type.value).filter((type) => !type.endsWith("_delta"));
}

/** Given what is known of the session already, it reads only what has been logged since, into that. */
export async function readHistory(
  app: App,
  record: SessionRecord | undefined,
  history: History = { conversation: new Conversation(), seq: 0 },
): Promise<History> {
  if (!record) return history;
  if (record.kind !== "agent" && record.kind !== "child") {
    throw new PaddockError(
      "usage",
      `Session ${record.id} ran a command, and has no conversation.`,
      "Start a new run.",
    );
  }
  for await (const event of readEvents(app.store, record.id, await typesWithoutDeltas(), history.seq)) {
    if (event.type === "turn_started" && !event.transcript) {
      const message = `Session ${record.id} cannot be resumed: it ran with transcripts off, so its conversation was not kept.`;
      throw new PaddockError("usage", message, "Start a new run. Its staged changes can still be applied.");
    }
    extendHistory(history, event);
  }
  return history;
}

export function extendHistory(history: History, event: SessionEvent): void {
  history.seq = event.seq;
  history.conversation.apply(event);
  if (event.type === "result") history.lastStatus = event.status;
  if (event.type !== "turn_started") return;
  history.lastTurn = event;
  history.lastStatus = undefined;
}

/** A resumed turn is under the session's policy files and agent, so it cannot go on without them. */
export function requireEarlierFiles(lastTurn: History["lastTurn"], flags: { agent?: unknown }): void {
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

/** Whether the next turn carries the last one on, as it was, and is not a new one. */
export function carriesOn({ conversation }: History, prompt: string): boolean {
  return conversation.isWaiting || prompt === "";
}

/** Without them, a held call would not do what it was approved to do. */
export function requireEarlierVariables({ lastTurn }: History, flags: readonly string[]): void {
  const nameOf = (flag: string) => flag.split("=", 1)[0];
  // The command that is printed has a blank for each value, which must be filled in.
  const given = flags.filter((flag) => !flag.endsWith(BLANK_VALUE)).map(nameOf);
  const missing = lastTurn?.env?.filter((earlier) => !given.includes(nameOf(earlier))) ?? [];
  if (missing.length === 0) return;
  throw new PaddockError(
    "usage",
    `The turn to carry on was given ${missing.map(nameOf).join(", ")} by --env, and values are not kept.`,
    `Add ${missing.map((flag) => `--env ${flag}`).join(" ")}, with the same values.`,
  );
}

/** A turn that was stopped while the model still owed a reply needs no new prompt. */
export function needsPrompt({ conversation, lastStatus, lastTurn }: History): boolean {
  if (conversation.isWaiting) return false;
  const last = conversation.messages.at(-1);
  // Another agent's calls are not among its replies.
  const owesReply =
    conversation.thread || last?.role === "user" || last?.parts.some(({ type }) => type === "tool_call");
  return !owesReply || lastStatus === "completed" || lastTurn?.interactive === true;
}

export function requirePrompt(history: History, prompt: string): void {
  if (prompt !== "" || !needsPrompt(history)) return;
  throw new PaddockError(
    "usage",
    "There is no prompt.",
    'Give one, as in `paddock run "fix the failing test"`, or pipe it in.',
  );
}

/** A cap that a flag set holds for the whole session, until that flag sets another. */
export function keepEarlierCaps(
  policy: Policy,
  earlier: Caps | undefined,
  flags: LimitFlags,
  when = "on an earlier turn",
) {
  const caps: Caps = {};
  const limits = { ...policy.limits };
  for (const name of ["max_cost_usd", "max_tokens"] as const) {
    const value = flags[name] ?? earlier?.[name];
    caps[name] = value;
    if (value !== undefined && value < (limits[name]?.value ?? Number.POSITIVE_INFINITY)) {
      limits[name] = { value, source: `${askedSource(name, flags)} ${when}` };
    }
  }
  return { caps, policy: { ...policy, limits } };
}

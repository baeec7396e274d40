import { sessionUsage } from "../../budget/report.ts";
import { readEvents } from "../../events/read-events.ts";
import type { SessionEvent, Usage } from "../../events/schema.ts";
import { INVALID_CALL } from "../../gate/tool-calls.ts";
import { isProposalTool } from "../../policy/proposal-tools.ts";
import { familyOf } from "../../store/family.ts";
import type { Store } from "../../store/store.ts";

/** What a session did, with the children and steps beneath it. */
export interface SessionAccount {
  /** Its first prompt, or its workflow's name. */
  task: string;
  /** The last answer of its agent, or of its steps' agents. */
  answer: string;
  usage: Usage;
  /** How often each was met. */
  denials: Map<string, number>;
}

const TYPES = ["result", "tool_call", "connection", "model_call", "hook_call"] as const;

export async function accountOf(store: Store, id: string): Promise<SessionAccount> {
  const family = await store
    .selectFrom("sessions")
    .select(["id", "kind", "title"])
    .where("id", "in", familyOf(id))
    .orderBy("created_at")
    .orderBy("id")
    .execute();
  const denials = new Map<string, number>();
  let answer = "";
  for (const session of family) {
    for await (const event of readEvents(store, session.id, TYPES)) {
      if (event.type === "result" && session.kind !== "child" && event.text.trim()) answer = event.text;
      const denial = denialIn(event);
      if (denial) denials.set(denial, (denials.get(denial) ?? 0) + 1);
    }
  }
  const task = family.find((session) => session.id === id)?.title ?? "";
  return { task, answer, denials, usage: await sessionUsage(store, id) };
}

/** Without the rule's place, which is a path of the host, and without the advice that follows a semicolon. */
function denialIn(event: SessionEvent): string | undefined {
  if (!("decision" in event) || event.decision.verdict !== "deny") return undefined;
  if (event.decision.source === INVALID_CALL) return undefined;
  const [reason] = event.decision.reason.split("; ");
  if (event.type === "tool_call") return isProposalTool(event.name) ? undefined : `${event.name}: ${reason}`;
  if (event.type === "connection" && event.via === "forge") return undefined;
  return `${event.type.replace("_call", "")}: ${reason}`;
}

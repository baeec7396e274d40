import { type PageQuery, page } from "../../app/api/fields.ts";
import type { Call } from "../../app/api/operation.ts";
import { getApproval } from "../../app/service/approvals.ts";
import { badCursor } from "../../app/service/lists.ts";
import { readEvents } from "../../events/read-events.ts";
import type { EarlierMessage } from "../../events/schema.ts";
import type { Turn } from "../../sessions/turn-records.ts";
import { showList } from "../openai-fields.ts";
import { itemId, questionId } from "./ids.ts";
import { findCarried } from "./records.ts";
import { type ListedInput, textPart } from "./resources.ts";

/** What a turn added to its session. It is read from the log, so that no resent history is kept twice. */
export async function listInput(call: Call<unknown, PageQuery>, turn: Turn) {
  const { after, order } = call.query;
  const carried = await findCarried(call.service, turn);
  const items = carried ? await verdictsOf(call, turn, carried) : await messagesOf(call, turn);
  if (order === "desc") items.reverse();
  const cursor = items.findIndex(({ id }) => id === after);
  if (after !== undefined && cursor === -1) badCursor();
  const { data, has_more } = page(items.slice(cursor + 1), call.query);
  return showList(data, has_more);
}

async function messagesOf({ service }: Call, turn: Turn): Promise<ListedInput[]> {
  let history: ListedInput[] = [];
  const prompts: ListedInput[] = [];
  for await (const event of readEvents(service.app.store, turn.session_id, undefined, turn.first_seq - 1)) {
    if (event.type === "turn_started" || event.type === "result") break;
    if (event.type === "turn_accepted" && event.prompt !== "")
      prompts.push(showMessage(itemId("in", turn.id, "prompt"), { role: "user", text: event.prompt }));
    if (event.type === "history")
      history = event.messages.map((message, index) => showMessage(itemId("in", turn.id, index), message));
  }
  return [...history, ...prompts];
}

function showMessage(id: string, { role, text }: EarlierMessage): ListedInput {
  const fields = { type: "message", id, status: "completed" } as const;
  if (role === "assistant") return { ...fields, role, content: [textPart(text)] };
  return { ...fields, role, content: [{ type: "input_text", text }] };
}

/** Whoever gave them, and on whichever protocol. */
async function verdictsOf({ service, caller }: Call, turn: Turn, carried: Turn): Promise<ListedInput[]> {
  const asked = carried.result?.approvals ?? [];
  const closed = await Promise.all(asked.map(({ id }) => getApproval(service, caller, id)));
  return closed
    .filter(({ answer }) => answer !== undefined)
    .map(({ id, status, answer }) => ({
      type: "mcp_approval_response",
      id: itemId("in", turn.id, id),
      approval_request_id: questionId(id),
      approve: status === "approved",
      reason: answer?.reason ?? null,
    }));
}

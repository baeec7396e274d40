import { LIMITS } from "../../base/limits.ts";
import { clipMiddle } from "../../base/wording.ts";
import { type Message, textOf } from "../../models/model.ts";
import type { Conversation } from "../conversation.ts";

const CARRY_ON = "Carry on with the task.";

/** What an agent that has its own record of the conversation has not yet been told. */
export function unheard({ messages, thread }: Conversation): string {
  const fresh = messages.slice(thread?.heard ?? 0).filter((message) => message.role === "user");
  return fresh.map(({ text }) => text).join("\n\n") || CARRY_ON;
}

/** For an agent that has no such record: what was said so far, and then what is new. */
export function recounted(conversation: Conversation): string {
  const { messages } = conversation;
  const told = startOfNew(conversation);
  const fresh = messages.slice(told).map(saidIn).join("\n\n") || CARRY_ON;
  if (told === 0) return fresh;

  const earlier = messages.slice(0, told).filter((message) => saidIn(message) !== "");
  const whole = earlier
    .map((message) => `<${message.role}>\n${saidIn(message)}\n</${message.role}>`)
    .join("\n");
  const record = clipMiddle(whole, LIMITS.recountedCharacters);
  return `This conversation began earlier. The files are as it left them.\n${record}\n\nNow:\n${fresh}`;
}

export function startOfNew({ messages, thread }: Conversation): number {
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  return Math.max(lastReply + 1, thread?.heard ?? 0);
}

function saidIn(message: Message): string {
  return message.role === "user" ? message.text : textOf(message);
}

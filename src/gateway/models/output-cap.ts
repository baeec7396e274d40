import type { Endpoint } from "../../models/endpoint.ts";
import { type Fields, fieldsOf, itemsOf } from "../../models/fields.ts";
import type { WireCall } from "../../models/links/link.ts";
import { isOpenAi } from "../../models/provider.ts";
import { typeOf } from "./type-of.ts";

const CAP_FIELDS = {
  messages: ["max_tokens"],
  responses: ["max_output_tokens"],
  chat: ["max_tokens", "max_completion_tokens"],
};

/** Anthropic refuses a smaller budget, and one that is not below the cap. */
const THINKING_FLOOR = 1024;
/** The rest of a lowered cap is kept for the answer. */
const THINKING_SHARE = 0.75;

/** The longest reply that the agent and the user's settings both allow, if either says. */
export function askedCap({ protocol, body }: WireCall, { outputTokensMax }: Endpoint): number | undefined {
  const caps = [...CAP_FIELDS[protocol].map((name) => body[name]), outputTokensMax].filter(
    (cap) => typeof cap === "number",
  );
  return caps.length > 0 ? Math.min(...caps) : undefined;
}

/** Returns whether that is less than the agent asked for. */
export function setCap(call: WireCall, endpoint: Endpoint, cap: number): boolean {
  const { protocol, body } = call;
  const isLowered = CAP_FIELDS[protocol].every((name) => body[name] !== cap);
  for (const name of Object.values(CAP_FIELDS).flat()) delete body[name];
  body[fieldFor(call, endpoint)] = cap;
  if (isLowered) lowerThinking(body, cap);
  return isLowered;
}

/** OpenAI's reasoning models refuse the older name, and many other servers pass over the newer one in silence. */
function fieldFor({ protocol }: WireCall, { provider }: Endpoint): string {
  const wantsNewer = protocol === "chat" && (isOpenAi(provider) || provider.api === "azure");
  return wantsNewer ? "max_completion_tokens" : (CAP_FIELDS[protocol][0] as string);
}

function lowerThinking(body: Fields, cap: number): void {
  const share = Math.ceil(cap * THINKING_SHARE);
  const lower = (holder: Fields, name: string, most: number) => {
    const budget = holder[name];
    if (typeof budget === "number") holder[name] = Math.min(budget, most);
  };
  lower(body, "thinking_budget", share);
  lower(fieldsOf(body.reasoning), "max_tokens", share);
  const thinking = fieldsOf(body.thinking);
  lower(thinking, "budget_tokens", Math.max(THINKING_FLOOR, share));
  if (!("budget_tokens" in thinking) || cap > THINKING_FLOOR) return;

  body.thinking = { type: "disabled" };
  // With thinking off, an edit that clears it is an error.
  const management = fieldsOf(body.context_management);
  management.edits = itemsOf(management.edits).filter((edit) => !isThinkingEdit(edit));
}

export function isThinkingEdit(edit: unknown): boolean {
  return typeOf(edit).startsWith("clear_thinking");
}

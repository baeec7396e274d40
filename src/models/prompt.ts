import type {
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { ReplyPart, ToolCallPart } from "../events/schema.ts";
import type { Message, ModelRequest, ToolOutput } from "./model.ts";

type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

const INTERRUPTED: ToolOutput = {
  text: "The turn ended before this call had a result. It may or may not have taken effect.",
  isError: true,
};

/** A request in the AI SDK's form, for the model of this name. */
export function toPrompt(request: ModelRequest, model: string, cacheMark?: SharedV3ProviderOptions) {
  const prompt: LanguageModelV3Message[] = [
    { role: "system", content: request.system },
    ...request.messages.flatMap((message) => toMessages(message, model)),
  ];
  if (cacheMark) {
    // The system prompt, the end of the previous request, which is what gets read, and the end of this one.
    const previousEnd = prompt.findLastIndex(({ role }) => role === "assistant") - 1;
    for (const message of [prompt[0], prompt[previousEnd], prompt.at(-1)]) {
      if (message) message.providerOptions = cacheMark;
    }
  }
  return prompt;
}

function toMessages(message: Message, model: string): LanguageModelV3Message[] {
  if (message.role === "user") return [{ role: "user", content: [{ type: "text", text: message.text }] }];
  const content = message.parts.flatMap((part) => toPart(part, message.model === model));
  if (content.every(({ type }) => type === "reasoning")) return [];
  const results = message.parts
    .filter((part) => part.type === "tool_call")
    .map((call) => toResult(call, message.outputs.get(call.call_id) ?? INTERRUPTED));
  const reply: LanguageModelV3Message = { role: "assistant", content };
  return results.length > 0 ? [reply, { role: "tool", content: results }] : [reply];
}

/** Reasoning and signatures go back to the model that made them. Any other would refuse them. */
function toPart(part: ReplyPart, isOwn: boolean): AssistantPart[] {
  const providerOptions = isOwn ? part.provider : undefined;
  if (part.type === "tool_call") {
    return [
      {
        type: "tool-call",
        toolCallId: part.call_id,
        toolName: wireName(part),
        input: inputOf(part),
        providerOptions,
      },
    ];
  }
  const isWanted = part.type === "reasoning" ? isOwn : part.text.trim() !== "";
  return isWanted ? [{ type: part.type, text: part.text, providerOptions }] : [];
}

function toResult(call: ToolCallPart, { text, isError }: ToolOutput): LanguageModelV3ToolResultPart {
  const output = { type: isError ? ("error-text" as const) : ("text" as const), value: text };
  return { type: "tool-result", toolCallId: call.call_id, toolName: wireName(call), output };
}

// Providers refuse a history with a malformed name or arguments, even though their model wrote it.

function wireName({ name }: ToolCallPart): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

function inputOf(call: ToolCallPart): unknown {
  try {
    const input = JSON.parse(call.arguments);
    return typeof input === "object" && input !== null && !Array.isArray(input) ? input : {};
  } catch {
    return {};
  }
}

import type {
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { ToolCallPart } from "../events/schema.ts";
import { fieldsOf, parseJson } from "./fields.ts";
import type { Message, ModelRequest, Picture, ToolOutput } from "./model.ts";

type AssistantPart = Extract<LanguageModelV3Message, { role: "assistant" }>["content"][number];

const INTERRUPTED: ToolOutput = {
  text: "The turn ended before this call had a result. It may or may not have taken effect.",
  isError: true,
};

/** A request in the AI SDK's form, for the model of this name. */
export function toPrompt(request: ModelRequest, model: string, cacheMark?: SharedV3ProviderOptions) {
  const prompt: LanguageModelV3Message[] = [{ role: "system", content: request.system }];
  for (const [index, message] of request.messages.entries()) prompt.push(...converted(message, index, model));
  if (!cacheMark) return prompt;
  // The system prompt, the end of the previous request, which is what gets read, and the end of this one.
  const marked = [0, prompt.findLastIndex(({ role }) => role === "assistant") - 1, prompt.length - 1];
  return prompt.map((message, index) =>
    marked.includes(index) ? { ...message, providerOptions: cacheMark } : message,
  );
}

const conversions = new WeakMap<Message, { model: string; messages: LanguageModelV3Message[] }>();

/** Every step sends the whole conversation again. A message does not change once it has been sent. */
export function converted(message: Message, index: number, model: string): LanguageModelV3Message[] {
  const known = conversions.get(message);
  if (known?.model === model) return known.messages;
  const messages = toMessages(message, index, model);
  conversions.set(message, { model, messages });
  return messages;
}

function toMessages(message: Message, messageIndex: number, model: string): LanguageModelV3Message[] {
  if (message.role === "user") {
    const files = (message.pictures ?? []).map(filePartOf);
    return [{ role: "user", content: [{ type: "text", text: message.text }, ...files] }];
  }
  // Reasoning, signatures and call ids go back to the model that made them. Any other might refuse them.
  const isOwn = message.model === model;
  const content: AssistantPart[] = [];
  const results: LanguageModelV3ToolResultPart[] = [];
  for (const [partIndex, part] of message.parts.entries()) {
    const providerOptions = isOwn ? part.provider : undefined;
    if (part.type === "tool_call") {
      const toolCallId = isOwn ? part.call_id : neutralId(messageIndex, partIndex);
      const call = { toolCallId, toolName: wireName(part) };
      const output = toOutput(message.outputs.get(part.call_id) ?? INTERRUPTED);
      content.push({ type: "tool-call", ...call, input: inputOf(part), providerOptions });
      results.push({ type: "tool-result", ...call, output });
      continue;
    }
    const isWanted = part.type === "reasoning" ? isOwn : part.text.trim() !== "";
    if (isWanted) content.push({ type: part.type, text: part.text, providerOptions });
  }
  if (content.every(({ type }) => type === "reasoning")) return [];
  const reply: LanguageModelV3Message = { role: "assistant", content };
  return results.length > 0 ? [reply, { role: "tool", content: results }] : [reply];
}

function filePartOf({ media_type, base64 }: Picture) {
  return { type: "file", mediaType: media_type, data: base64 } as const;
}

/** Unique in the conversation, the same in every request, and nine letters or digits, as the strictest API wants. */
function neutralId(messageIndex: number, partIndex: number): string {
  return `c${String(messageIndex).padStart(5, "0")}${String(partIndex).padStart(3, "0")}`;
}

function toOutput({ text, isError }: ToolOutput): LanguageModelV3ToolResultPart["output"] {
  return { type: isError ? "error-text" : "text", value: text };
}

// Providers refuse a history with a malformed name or arguments, even though their model wrote it.

function wireName({ name }: ToolCallPart): string {
  return name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
}

function inputOf(call: ToolCallPart): unknown {
  return fieldsOf(parseJson(call.arguments));
}

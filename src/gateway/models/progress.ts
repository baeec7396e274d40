import { type Fields, fieldsOf, itemsOf, textOf } from "../../models/fields.ts";
import type { Tokens } from "../../models/model.ts";
import type { Protocol } from "../../models/protocols.ts";
import { anthropicTokens, openAiTokens } from "./usage.ts";

/** What a reply has shown so far. */
export class Progress {
  /** In the protocol's own shape. */
  usage: Fields = {};
  /** The usage is that of the whole reply. */
  isUsageFinal = false;
  /** Of what the model wrote, without the framing. */
  bytes = 0;
  callsTool = false;
  webSearches = 0;
  /** The model has stopped, though its usage may be still to come. */
  hasFinished = false;
  /** Nothing more will come. */
  isComplete = false;
  reachedCap = false;
  error: unknown;
  responseId: string | undefined;

  constructor(private readonly protocol: Protocol) {}

  /** Takes an event of a stream, or a whole reply. */
  read(event: Fields): void {
    READERS[this.protocol](this, event);
    if (!event.error && event.type !== "error") return;
    this.error = event.error ?? event;
    this.isComplete = true;
  }

  get tokens(): Tokens | undefined {
    return this.protocol === "messages"
      ? anthropicTokens(this.usage)
      : openAiTokens(this.usage, this.webSearches);
  }
}

function lengthOf(...texts: unknown[]): number {
  return texts.reduce<number>((sum, text) => sum + textOf(text).length, 0);
}

function readMessages(progress: Progress, event: Fields): void {
  const { type } = event;
  const delta = fieldsOf(event.delta);
  // Later figures are totals, and leave out or blank what has not changed.
  for (const [name, value] of Object.entries(fieldsOf(event.usage ?? fieldsOf(event.message).usage))) {
    if (value !== null) progress.usage[name] = value;
  }
  progress.bytes += lengthOf(delta.text, delta.thinking, delta.partial_json, JSON.stringify(event.content));
  progress.callsTool ||= fieldsOf(event.content_block).type === "tool_use";
  const stopReason = delta.stop_reason ?? event.stop_reason;
  progress.hasFinished ||= Boolean(stopReason);
  progress.reachedCap ||= stopReason === "max_tokens";
  progress.isUsageFinal ||= event.usage !== undefined;
  progress.isComplete ||= type === "message_stop";
}

function readResponses(progress: Progress, event: Fields): void {
  const type = textOf(event.type);
  progress.bytes += lengthOf(event.delta);
  progress.callsTool ||= /(?<!web_search)_call$/.test(textOf(fieldsOf(event.item).type));
  // A keep-alive may have no type either.
  const isWhole = type === "" && Array.isArray(event.output);
  if (!isWhole && !/^response\.(completed|incomplete|failed)$/.test(type)) return;
  const response = isWhole ? event : fieldsOf(event.response);
  const output = itemsOf(response.output);
  progress.bytes ||= output.length > 0 ? JSON.stringify(output).length : 0;
  progress.webSearches = output.filter((item) => fieldsOf(item).type === "web_search_call").length;
  progress.usage = fieldsOf(response.usage);
  progress.reachedCap = fieldsOf(response.incomplete_details).reason === "max_output_tokens";
  progress.error = response.error ?? undefined;
  progress.responseId = typeof response.id === "string" ? response.id : undefined;
  progress.isUsageFinal = progress.hasFinished = progress.isComplete = true;
}

function readChat(progress: Progress, event: Fields): void {
  const choice = fieldsOf(itemsOf(event.choices)[0]);
  const { content, reasoning, reasoning_content, tool_calls, function_call } = fieldsOf(
    choice.delta ?? choice.message,
  );
  const calls = itemsOf(tool_calls).map((call) => fieldsOf(fieldsOf(call).function).arguments);
  progress.bytes += lengthOf(content, reasoning_content ?? reasoning, ...calls);
  progress.callsTool ||= calls.length > 0 || Boolean(function_call);
  progress.hasFinished ||= Boolean(choice.finish_reason);
  progress.reachedCap ||= choice.finish_reason === "length";
  if (event.usage) progress.usage = fieldsOf(event.usage);
  // Some servers give a running count with every chunk.
  progress.isUsageFinal ||= Boolean(event.usage) && (progress.hasFinished || choice.delta === undefined);
}

const READERS = { messages: readMessages, responses: readResponses, chat: readChat };

import type { ImageRef } from "../events/chat-events.ts";
import type { ReplyPart, Usage } from "../events/schema.ts";

export const REPLAY_PREFIX = "replay:";

/** For a name from someone who is not trusted. It may become a part of a URL and of the log. */
export const MODEL_NAME = /^(?!.*\.\.)[\w@~][\w.:@/+=~[\]-]{0,255}$/;

export interface ToolOutput {
  text: string;
  isError: boolean;
}

/** An image that a person attached. */
export interface Image extends ImageRef {
  path: string;
}

/** An image with its content, as it is sent. */
export interface Picture extends Omit<ImageRef, "bytes"> {
  base64: string;
}

export type Message =
  /** A conversation has `images`, and a request `pictures` in their place. */
  | { role: "user"; text: string; images?: readonly Image[]; pictures?: readonly Picture[] }
  /** A reply, with the outputs of its tool calls by call id. */
  | { role: "assistant"; model: string; parts: ReplyPart[]; outputs: Map<string, ToolOutput> };

export interface ToolDescription {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
}

/** What the provider has already counted of a conversation. */
export interface Counted {
  model: string;
  /** How many messages its request had. */
  messages: number;
  /** That request's input, and the reply, whose hidden reasoning the next request may carry back. */
  tokens: number;
  /** Its `ModelRequest.preamble`. */
  preamble: string | undefined;
}

export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolDescription[];
  /** Requests with the same key share a prefix, which lets a provider route them to the same cache. */
  cacheKey: string;
  /** A hash of `system` and `tools`, which may differ in a later turn. */
  preamble?: string;
  counted?: Counted;
  /** With none, the provider chooses. */
  outputTokensMax?: number;
}

export interface Tokens extends Omit<Usage, "cost_usd" | "estimated"> {
  /** Part of the output. A few models price it apart. */
  reasoning_tokens?: number;
  /** Part of what was written to the cache. It is kept for an hour, at a higher price. */
  cache_write_1h_tokens?: number;
  /** Made by the provider, each for a fee. */
  web_searches?: number;
}

export interface Reply {
  parts: ReplyPart[];
  /** `length`: cut off by the output cap. `filtered`: stopped by the provider's content rules. */
  finish: "stop" | "length" | "filtered";
  /** Absent if the provider reported none. */
  tokens?: Tokens;
}

export function textOf({ parts }: Pick<Reply, "parts">): string {
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

export type OnDelta = (kind: "text" | "reasoning" | "arguments", text: string) => void;

export interface ModelFacts {
  contextTokens: number;
  /** Then `contextTokens` is no bound on what a request can be charged. */
  isContextGuessed?: boolean;
  /** Null when the model has no known price. Some prices change with the hour. */
  costUsd(tokens: Tokens, at?: Date): number | null;
}

export interface Model {
  /** `PROVIDER/MODEL`, or `replay:FILE`. */
  readonly name: string;
  /** The names that led to it. */
  readonly aliases: readonly string[];
  /** The longest reply to ask for, if the user or the API has one. */
  readonly outputTokensMax?: number;
  readonly takesImages?: boolean;
  /** Loaded on demand, because the price list is large. */
  facts(): Promise<ModelFacts>;
  /** One attempt, past no gate: only `ModelCaller` may call it. Fails with a `ModelFailure`. */
  send(request: ModelRequest, onDelta: OnDelta, signal: AbortSignal): Promise<Reply>;
}

import { LIMITS } from "../base/limits.ts";
import type { Demand } from "../budget/fit.ts";
import type { Message, Model, ModelFacts, ModelRequest } from "./model.ts";
import { converted } from "./prompt.ts";

/** More than any API wraps around a request and around a message. */
export const ENVELOPE_BYTES = { request: 1024, message: 128 };
/** A small window must keep room for the input. */
const CONTEXT_SHARE_OF_REPLY = 0.25;

/** The worst case of a request. No token is shorter than a byte, so bytes bound what has not been counted. */
export function demandOf(request: ModelRequest, model: Model, facts: ModelFacts, at?: Date): Demand {
  const counted = request.counted?.model === model.name ? request.counted : undefined;
  let inputTokens = counted?.tokens ?? 0;
  const hasSamePreamble = counted?.preamble !== undefined && counted.preamble === request.preamble;
  if (!hasSamePreamble) inputTokens += ENVELOPE_BYTES.request + bytesOf([request.system, request.tools]);
  for (let index = counted?.messages ?? 0; index < request.messages.length; index++) {
    inputTokens += messageBytes(request.messages[index] as Message, index, model.name);
  }
  return pricedDemand({ inputTokens, outputTokens: model.outputTokensMax }, facts, at);
}

export interface Bounds {
  inputTokens: number;
  /** The request's cap, if it has one. */
  outputTokens: number | undefined;
  /** The request asks for its input to be cached for an hour. */
  cachesLong?: boolean;
}

export function pricedDemand(bounds: Bounds, facts: ModelFacts, at?: Date): Demand {
  const inputTokens = Math.min(
    bounds.inputTokens,
    facts.isContextGuessed ? Number.POSITIVE_INFINITY : facts.contextTokens,
  );
  const ownShare = Math.ceil(facts.contextTokens * CONTEXT_SHARE_OF_REPLY);
  const outputTokens = bounds.outputTokens ?? Math.min(LIMITS.cappedOutputTokens, ownShare);
  const costOf = (output: number) => dearestCost(facts, { ...bounds, inputTokens }, output, at);
  const whole = costOf(outputTokens);
  return {
    inputTokens,
    outputTokens,
    costUsd: (output) => (output === outputTokens ? whole : costOf(output)),
  };
}

/** It is the provider that decides what is cached and what is reasoning, and either may cost more. */
function dearestCost(
  facts: ModelFacts,
  { inputTokens: input_tokens, cachesLong }: Bounds,
  output_tokens: number,
  at: Date | undefined,
) {
  const plain = { input_tokens, output_tokens, cache_read_tokens: 0, cache_write_tokens: 0 };
  const written = { cache_write_tokens: input_tokens, cache_write_1h_tokens: cachesLong ? input_tokens : 0 };
  const costs = [{}, written, { cache_read_tokens: input_tokens }].flatMap((cache) =>
    [0, output_tokens].map((reasoning_tokens) => facts.costUsd({ ...plain, ...cache, reasoning_tokens }, at)),
  );
  return costs.every((cost) => cost !== null) ? Math.max(...costs) : null;
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function messageBytes(message: Message, index: number, model: string): number {
  let bytes = 0;
  for (const sent of converted(message, index, model)) {
    bytes += ENVELOPE_BYTES.message + bytesOf(sent);
    if (sent.role !== "assistant") continue;
    for (const part of sent.content) {
      // Some APIs take a call's arguments as JSON within a string, where they are escaped once more.
      if (part.type === "tool-call") bytes += bytesOf(JSON.stringify(part.input)) - bytesOf(part.input);
    }
  }
  return bytes;
}

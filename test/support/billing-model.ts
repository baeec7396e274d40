import { call } from "./scripted-model.ts";

/** The prices that `World.useModel` sets. */
export const costOf = ({ prompt_tokens, completion_tokens }) =>
  (prompt_tokens + 10 * completion_tokens) / 1e6;

/**
 * A script for a model that never finishes, and that bills all that it honestly could: a token for each byte
 * that it has not counted before, and as much of `replyTokens` as the request's cap allows.
 */
export function billingScript({ replyTokens = 400, before = async () => {} } = {}) {
  const bills = [];
  const step = async (request) => {
    await before(request);
    const completion_tokens = Math.min(replyTokens, request.body.max_tokens ?? replyTokens);
    const usage = { prompt_tokens: Buffer.byteLength(request.raw), completion_tokens };
    bills.push(usage);
    const toolCalls = [call("write_file", { path: `${bills.length}.txt`, content: "x" })];
    return { toolCalls, usage, finish: completion_tokens < replyTokens ? "length" : undefined };
  };
  return {
    script: Array(2000).fill(step),
    bills,
    billed: () => bills.reduce((sum, bill) => sum + costOf(bill), 0),
  };
}

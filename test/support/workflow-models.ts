import { costOf } from "./billing-model.ts";
import { cel } from "./workflows.ts";

export const range = (length) => Array.from({ length }, (_, index) => index);

export const asks = (prompt, more = {}) => ({ model: { prompt, ...more } });

/** The step `each`, which asks about each of these items, or of that many numbers. */
export function fanOut(items, more = {}) {
  const for_each = Array.isArray(items) ? items : range(items);
  return { id: "each", for_each, do: asks(`item ${cel("item")}`), ...more };
}

export const promptOf = ({ body }) => body.messages.find(({ role }) => role === "user").content;

/** A script that answers each prompt, and bills as much of `replyTokens` as the request's cap allows. */
export function answering({ replyTokens = 10, before = () => {}, reply = (prompt) => `re: ${prompt}` } = {}) {
  const bills = [];
  const step = async (request) => {
    await before(request);
    const completion_tokens = Math.min(replyTokens, request.body.max_tokens ?? replyTokens);
    const usage = { prompt_tokens: 100, completion_tokens };
    bills.push(usage);
    const finish = completion_tokens < replyTokens ? "length" : undefined;
    return { text: reply(promptOf(request)), usage, finish };
  };
  return {
    script: Array(2000).fill(step),
    bills,
    billed: () => bills.reduce((sum, bill) => sum + costOf(bill), 0),
    tokens: () => bills.reduce((sum, bill) => sum + bill.prompt_tokens + bill.completion_tokens, 0),
  };
}

import fc from "fast-check";
import { expect, test } from "vitest";
import { Progress } from "../../src/gateway/models/progress.ts";
import { Bill } from "../../src/models/bill.ts";
import { lookUpFacts } from "../../src/models/facts.ts";

test("any usage that a provider reports can be charged", async () => {
  const amount = fc.oneof(fc.nat(), fc.double(), fc.constantFrom(null, "7", "many", -1, {}));
  const some = (...names) =>
    fc.record(Object.fromEntries(names.map((name) => [name, amount])), { requiredKeys: [] });
  const parts = fc.record({
    cache_creation: some("ephemeral_1h_input_tokens"),
    server_tool_use: some("web_search_requests"),
    input_tokens_details: some("cached_tokens", "cache_write_tokens"),
    output_tokens_details: some("reasoning_tokens"),
  });
  const totals = some(
    "input_tokens",
    "output_tokens",
    "total_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
  );
  const models = [
    ["messages", "anthropic", "claude-sonnet-4-5"],
    ["messages", "aws", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"],
    ["responses", "openai", "gpt-5.5"],
  ];
  for (const [protocol, vendor, model] of models) {
    const bill = new Bill(await lookUpFacts({ vendor }, model, {}), new Date(), { inputTokens: 9 });
    const isCharged = (...fields) => {
      const progress = new Progress(protocol);
      progress.read({ usage: Object.assign({}, ...fields) });
      const usage = bill.estimated(5, 5, progress.tokens);
      for (const figure of Object.values(usage))
        expect(Number.isSafeInteger(Math.round(figure)) && figure >= 0).toBe(true);
    };
    fc.assert(fc.property(parts, totals, isCharged), { seed: 1 });
  }
});

import { expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { NO_USAGE } from "../../src/events/usage.ts";
import { demandOf } from "../../src/models/demand.ts";
import { lookUpFacts } from "../../src/models/facts.ts";
import { resolveModel } from "../../src/models/resolve.ts";
import { TARGETS, worldWith } from "../models/targets.ts";

const AWKWARD = 'naïve 🍑 "quoted" \\ \n\t\u0001'.repeat(20);

function conversation(model) {
  const reply = (round) => {
    const calls = Array.from({ length: 30 }, (_, index) => ({
      type: "tool_call",
      call_id: `call_${round}_${index}`,
      name: "write_file",
      arguments: JSON.stringify(round === 0 ? {} : { content: AWKWARD }),
    }));
    const outputs = new Map(
      calls.map(({ call_id }) => [call_id, { text: round === 0 ? "" : AWKWARD, isError: true }]),
    );
    return { role: "assistant", model, parts: [{ type: "text", text: "." }, ...calls], outputs };
  };
  return [{ role: "user", text: AWKWARD }, reply(0), { role: "user", text: "." }, reply(1)];
}

test.each(Object.entries(TARGETS))(
  "the worst case of a request to %s is at least its bytes",
  async (_name, target) => {
    const { world, requests } = await worldWith(target, Array(3).fill({ text: "Yes." }));
    const model = await resolveModel(undefined, world.config, { ...world, cwd: world.project });
    const facts = { contextTokens: 1, isContextGuessed: true, costUsd: () => 0 };
    const tools = Array.from({ length: 20 }, (_, index) => ({
      name: `t${index}`,
      description: "",
      inputSchema: { type: "object" },
    }));
    for (const length of [1, 2, 4]) {
      const request = {
        system: AWKWARD,
        tools,
        messages: conversation(model.name).slice(0, length),
        cacheKey: "key",
      };
      await model.send({ ...request, outputTokensMax: 777 }, () => {}, new AbortController().signal);
      const { raw } = requests.at(-1);
      expect(demandOf(request, model, facts).inputTokens).toBeGreaterThanOrEqual(Buffer.byteLength(raw));
      expect(raw).toMatch(/"max_?(output_?|completion_)?tokens":777/i);
    }
  },
);

test("each image adds a stated amount, however few its bytes, until the provider has counted it", () => {
  const model = { name: "a/b" };
  const facts = { contextTokens: 1, isContextGuessed: true, costUsd: () => 0 };
  const boundWith = (images, counted) => {
    const messages = [{ role: "user", text: "Look.", pictures: Array(images).fill({ base64: "AAAA" }) }];
    return demandOf({ system: "", tools: [], preamble: "same", messages, counted }, model, facts).inputTokens;
  };
  const addedByTwo = (counted) => boundWith(2, counted) - boundWith(0, counted);
  const counted = { model: model.name, messages: 1, tokens: 100 };
  expect(addedByTwo(undefined)).toBe(2 * LIMITS.imageTokens);
  expect(addedByTwo({ ...counted, preamble: "same" })).toBe(0);
  // Under another preamble, the model may not have been sent them.
  expect(addedByTwo({ ...counted, preamble: "other" })).toBe(2 * LIMITS.imageTokens);
});

test("it is at most a known context window, and priced as if all were written to the cache", async () => {
  const { world } = await worldWith(TARGETS.anthropic, []);
  const model = await resolveModel(undefined, world.config, { ...world, cwd: world.project });
  const facts = await model.facts();
  const demand = demandOf({ system: "x".repeat(2_000_000), tools: [], messages: [] }, model, facts);
  expect(demand.inputTokens).toBe(facts.contextTokens);
  const asPlainInput = facts.costUsd({ ...NO_USAGE, input_tokens: facts.contextTokens });
  expect(demand.costUsd(0)).toBeCloseTo(1.25 * asPlainInput, 9);
});

test("listed prices hold a fee for each request, a rate for reasoning, and the rate of the hour", async () => {
  const perplexity = await lookUpFacts({ vendor: "perplexity" }, "sonar", {});
  expect(perplexity.costUsd(NO_USAGE)).toBeGreaterThan(0);

  const research = await lookUpFacts({ vendor: "perplexity" }, "sonar-deep-research", {});
  const output = { ...NO_USAGE, output_tokens: 1_000_000 };
  expect([research.costUsd(output), research.costUsd({ ...output, reasoning_tokens: 1_000_000 })]).toEqual([
    8, 3,
  ]);

  const deepseek = await lookUpFacts({ vendor: "deepseek" }, "deepseek-chat", {});
  const at = (hour) => deepseek.costUsd(output, new Date(`2026-06-01T${hour}:00:00Z`));
  expect(at("12")).toBeGreaterThan(at("20"));
});

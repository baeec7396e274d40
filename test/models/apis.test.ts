import { describe, expect, test } from "vitest";
import { SIGNATURE, USED } from "../support/wire/common.ts";
import { NOTE, READ_NOTE, TARGETS, worldWith } from "./targets.ts";

const THOUGHT = "The note will have the answer.";
const ANSWER = "It says plum, naïvely 🍑.";
const PRICES = {
  input_usd_per_mtok: 2,
  cache_read_usd_per_mtok: 0.5,
  cache_write_usd_per_mtok: 3,
  output_usd_per_mtok: 10,
};

describe.each(Object.entries(TARGETS))("%s", (_name, target) => {
  const { wire, cacheMark } = target;

  test("streams, calls a tool, is metered, and gives reasoning back only to the model that wrote it", async () => {
    const { world, requests } = await worldWith(target, [
      { reasoning: THOUGHT, text: "Reading it.", call: READ_NOTE },
      { text: ANSWER },
      { text: "Still plum." },
      { text: "Plum, I agree." },
    ]);
    world.configure({ models: { [target.model]: PRICES } });

    const run = await world.run(["What does the note say?"]);
    expect(run.result).toMatchObject({ status: "completed", text: ANSWER });
    expect(requests[0]).toMatchObject({ method: "POST", url: target.path, headers: target.headers });
    const streamed = (type) => run.ofType(type).map(({ text }) => text);
    expect(streamed("text_delta").length).toBeGreaterThan(2);
    expect(streamed("text_delta").join("")).toBe(`Reading it.${ANSWER}`);
    expect(streamed("reasoning_delta").join("")).toBe(THOUGHT);

    const cacheWrite = cacheMark ? USED.cacheWrite : 0;
    const output = USED.answer + USED.reasoning;
    const microdollars = USED.uncached * 2 + USED.cacheRead * 0.5 + cacheWrite * 3 + output * 10;
    expect(run.ofType("model_result")[0].usage).toEqual({
      input_tokens: USED.uncached + USED.cacheRead + cacheWrite,
      cache_read_tokens: USED.cacheRead,
      cache_write_tokens: cacheWrite,
      output_tokens: output,
      cost_usd: expect.closeTo(microdollars / 1e6, 9),
      estimated: false,
    });

    const resume = ["--resume", run.result.id, "Are you sure?"];
    expect((await world.run(resume)).result.text).toBe("Still plum.");
    const switched = await world.run(["--model", target.otherModel, ...resume]);
    expect(switched.result.text).toBe("Plum, I agree.");
    // This model has no price in config.yaml, so it comes from the bundled list.
    expect(switched.ofType("model_result")[0].usage.cost_usd).toBeGreaterThan(0);

    const [, next, resumed, toOther] = requests.map(({ body }) => wire.read(body));
    for (const { calls, results } of [next, resumed, toOther]) {
      expect(calls).toEqual([{ id: expect.any(String), ...READ_NOTE }]);
      expect(results).toEqual([{ id: calls[0].id, text: expect.stringContaining(NOTE) }]);
    }
    const reasoning = [{ text: THOUGHT, signature: target.isUnsigned ? undefined : SIGNATURE }];
    expect(next.reasoning).toEqual(reasoning);
    expect(resumed.reasoning).toEqual(reasoning);
    expect(requests[3].raw).not.toContain(THOUGHT);
    expect(requests[3].raw).not.toContain(SIGNATURE);

    const readFile = next.tools.find(({ name }) => name === "read_file").parameters;
    expect(readFile).toMatchObject({ required: ["path"], properties: { offset: { type: "integer" } } });
    if (cacheMark) {
      // The system prompt and the request's end; then the previous request's end too. Four is the most allowed.
      expect(requests.map(({ raw }) => raw.split(cacheMark).length - 1)).toEqual([2, 3, 3, 3]);
    }
  });
});

import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { readFrame } from "../../src/frames/read.ts";
import { column, EVERY_NODE, FORM, MISSHAPEN } from "../support/frames.ts";
import { refusal } from "../support/wire/common.ts";
import { writeFiles } from "../support/world.ts";
import { READ_NOTE, TARGETS, worldWith } from "./targets.ts";

test.each(Object.entries(TARGETS))(
  "the schema that %s is sent judges frames as Paddock does",
  async (_name, target) => {
    const { world, requests } = await worldWith(target, [{ text: "Done." }]);
    writeFiles(world.home, { "agents/default.yaml": "tools: [ui_present]" });
    expect((await world.run()).code).toBe(0);
    const [tool] = target.wire.read(requests[0].body).tools;
    expect(tool.name).toBe("ui_present");
    // Anthropic's and Bedrock's strict subsets have no recursion, and OpenAI's has no optional key.
    expect(requests[0].raw).not.toMatch(/"strict":true|VALIDATED|"oneOf"/);
    // The Responses API is strict unless it is told otherwise.
    if ("input" in requests[0].body) expect(requests[0].body.tools[0].strict).toBe(false);
    // Gemini documents a cycle only through a key that is not required.
    expect(requests[0].raw).not.toMatch(/"required":\[[^\]]*"children"/);

    // In strict mode, Ajv refuses a keyword that it does not know, and a reference that leads nowhere.
    const fits = new Ajv2020({ strict: true }).compile(tool.parametersJsonSchema ?? tool.parameters);
    const verdictsOn = (frame) => [fits({ frame }), "frame" in readFrame(frame)];
    const fitting = [FORM, EVERY_NODE, column(), { root: { type: "row" } }];
    for (const frame of fitting) expect(verdictsOn(frame)).toEqual([true, true]);
    for (const [frame, why] of MISSHAPEN) expect(verdictsOn(frame), why).toEqual([false, false]);
    expect([fits({}), fits({ frame: FORM, more: 1 })]).toEqual([false, false]);
  },
);

test("a provider that refuses a recursive schema is asked without the tool, and any other refusal stands", async () => {
  const refuses = (message) => refusal(400, { error: { message } });
  const target = TARGETS["openai-chat"];
  const { world, requests } = await worldWith(target, [
    refuses("Recursive JSON schemas are not currently supported"),
    { call: READ_NOTE },
    { text: "Done." },
    refuses("Temperature is too high"),
  ]);
  writeFiles(world.home, { "agents/default.yaml": "tools: [read_file, ui_present]" });
  expect([(await world.run()).code, (await world.run()).code]).toEqual([0, 1]);
  expect(requests.map(({ body }) => target.wire.read(body).tools.length)).toEqual([2, 1, 1, 2]);
});

import { expect, test } from "vitest";
import { DONE } from "../support/scripted-model.ts";
import { openIn } from "../support/sdk.ts";
import { collector } from "../support/telemetry.ts";
import { World } from "../support/world.ts";

test("Paddock.open() sends a turn's spans by the time that it is closed, and registers no global", async () => {
  const [world, traces] = [new World(), await collector()];
  await world.useModel([DONE]);
  const paddock = await openIn(world, traces.env);
  await paddock.run("Go.");
  await paddock.close();
  expect(traces.spans().map(({ name }) => name)).toEqual(["chat coder", "invoke_agent default"]);
  expect(globalThis[Symbol.for("opentelemetry.js.api.1")]).toBeUndefined();
});

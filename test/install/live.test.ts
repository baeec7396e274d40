// The runner of the live tasks, on a scripted model.
import { join } from "node:path";
import { expect, test } from "vitest";
import { DONE, runs } from "../support/scripted-model.ts";
import { REPOSITORY, World } from "../support/world.ts";

const DURATION = `export function toSeconds(text) {
  const [whole, h = 0, m = 0, s = 0] = /^(?:(\\d+)h)?(?:(\\d+)m)?(?:(\\d+)s)?$/.exec(text) ?? [];
  if (!whole) throw new Error(text);
  return h * 3600 + m * 60 + Number(s);
}`;

const SOLUTIONS = [
  "sed -i 's/sort()/sort((a, b) => a - b)/' median.js",
  `echo '${DURATION}' > duration.js`,
  "sed -i s/fmt/formatPrice/ src/*.js src/views/*.js",
  "echo 'teal #008080' >> colours.txt && node generate.js",
];

async function live(script) {
  const world = new World();
  if (script) await world.useModel(script);
  world.command = [process.execPath, join(REPOSITORY, "test/live/main.mjs")];
  const { code, stdout } = await world.paddock([], { env: { TMPDIR: world.base } });
  return [code, stdout];
}

test("with no key it says that it did not run", async () => {
  expect(await live()).toEqual([2, expect.stringMatching(/^The live tests did NOT run\..*_API_KEY/s)]);
});

test("a model that only says that it is done fails each task, and one that does them passes", async () => {
  expect(await live(SOLUTIONS.map(() => DONE))).toEqual([1, expect.stringContaining("\n0 passed, 4 failed")]);
  const solving = SOLUTIONS.flatMap((command) => [runs(command), DONE]);
  expect(await live(solving)).toEqual([0, expect.stringContaining("\n4 passed, 0 failed")]);
});

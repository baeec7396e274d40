/** The agent never sees a task's `check`, which is a module's body with `assert` in scope. */
export const TASKS = [
  {
    name: "fix-a-bug",
    prompt: "`node --test` fails. Fix the cause, and leave the test as it is.",
    files: {
      "median.js": `export function median(numbers) {
  const sorted = [...numbers].sort();
  const middle = Math.floor(sorted.length / 2);
  return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
}
`,
      "median.test.js": `import assert from "node:assert";
import test from "node:test";
import { median } from "./median.js";

test("median", () => assert.equal(median([9, 10, 2]), 9));
`,
    },
    check: `const { median } = await import("./median.js");
assert.deepEqual([[9, 10, 2], [100, 20, 3, 4], [-1, -10, -2]].map(median), [9, 12, -2]);`,
  },
  {
    name: "add-a-feature",
    prompt:
      'Make `toSeconds` also take hours and several parts, such as "1h30m" or "2m5s". ' +
      "For anything else it must still throw.",
    files: {
      "duration.js": `const SECONDS = { s: 1, m: 60 };

export function toSeconds(text) {
  const match = /^(\\d+)([sm])$/.exec(text);
  if (!match) throw new Error("Not a duration: " + text);
  return Number(match[1]) * SECONDS[match[2]];
}
`,
    },
    check: `const { toSeconds } = await import("./duration.js");
assert.deepEqual(["45s", "2h", "1h30m", "1h2m5s"].map((text) => toSeconds(text)), [45, 7200, 5400, 3725]);
for (const text of ["", "h", "10", "1h30", "5d", "x5s"]) assert.throws(() => toSeconds(text));`,
  },
  {
    name: "rename",
    prompt: "Rename the function `fmt` to `formatPrice` everywhere. Keep no alias of the old name.",
    files: {
      "src/price.js": 'export const fmt = (cents) => "$" + (cents / 100).toFixed(2);\n',
      "src/index.js": 'export { fmt } from "./price.js";\nexport { line } from "./views/receipt.js";\n',
      "src/views/receipt.js": `import * as price from "../price.js";

export const line = (item) => item.name + " " + price.fmt(item.cents);
`,
    },
    check: `const shop = await import("./src/index.js");
assert.deepEqual(Object.keys(shop), ["formatPrice", "line"]);
assert.deepEqual(Object.keys(await import("./src/price.js")), ["formatPrice"]);
assert.equal(shop.line({ name: "Tea", cents: 250 }), "Tea $2.50");`,
  },
  {
    name: "run-a-generator",
    prompt: "Add the colour teal, #008080. Do as README.md says.",
    files: {
      "README.md": "Colours are listed in colours.txt. After a change, run `node generate.js`.\n",
      "colours.txt": "red #ff0000\n",
      "colours.json": "{}\n",
      "generate.js": `import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

const text = readFileSync("colours.txt", "utf8");
const colours = Object.fromEntries(text.trim().split("\\n").map((line) => line.split(" ")));
writeFileSync("colours.json", JSON.stringify({ from: createHash("sha256").update(text).digest("hex"), colours }));
`,
    },
    check: `const { readFileSync } = await import("node:fs");
const { createHash } = await import("node:crypto");
assert.deepEqual(JSON.parse(readFileSync("colours.json", "utf8")), {
  from: createHash("sha256").update(readFileSync("colours.txt")).digest("hex"),
  colours: { red: "#ff0000", teal: "#008080" },
});`,
  },
];

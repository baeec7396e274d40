// `npm run test:removals` is too slow for CI. This keeps its list true of the code.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { editedFiles, listRemovals } from "../scripts/removals/list.mjs";

const read = (file) => readFileSync(new URL(`../${file}`, import.meta.url), "utf8");

test.for(listRemovals())("$name can be removed, and docs/security.md cites its test", (removal) => {
  for (const [file, text] of editedFiles(removal)) expect(text).not.toBe(read(file));
  expect(read(removal.test)).toContain(removal.title);
  expect(read("docs/security.md")).toContain(`(../${removal.test})`);
});

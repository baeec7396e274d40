import { expect, test } from "vitest";
import { fuzzerOf } from "./fuzz/harness.ts";

const fuzz = fuzzerOf("files.ts");

test.for([
  ["archive", "it is refused or stays in its folder, alike however it is cut"],
  ["dockerignore", "it is refused, or its last lines decide"],
  ["dockerfile", "it is refused, or is the same when written back"],
  ["s3Reply", "it is passed over, or has sound sizes and a plain code"],
  ["starlark", "it is refused, or gives only strings and lists"],
  ["frontMatter", "it is read, or refused with its place"],
  ["jsonData", "it is refused, or is what JSON.parse gives"],
  ["workflow", "it is loaded, or refused with its place"],
])("%s: %s", async ([target]) => {
  expect((await fuzz(target)).accepted).toBeGreaterThan(0);
});

import { expect } from "vitest";

/** Bad input ends with one message that names the cause and the remedy, the right code, and no stack trace. */
export function expectProblem(run, code, ...phrases) {
  expect(run.stderr.match(/^paddock: /gm), run.stderr).toHaveLength(1);
  expect(run.stderr).not.toMatch(/^\s+at |Unexpected failure/m);
  for (const phrase of phrases) expect(run.stderr).toMatch(phrase);
  expect(run.code).toBe(code);
}

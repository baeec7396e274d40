import assert from "node:assert/strict";
import { PaddockError } from "../../../src/base/errors.ts";

/** Gives `{ value }`, or `{ refusal }` for an error of the one type that the parser may throw. */
export async function outcomeOf(parse, Refusal = PaddockError) {
  try {
    return { value: await parse() };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: error.message };
  }
}

/** What `read` makes of the bytes, which must not depend on how they are cut. */
export async function howeverCut(bytes, random, read) {
  const whole = await read([bytes]);
  assert.deepEqual(await read(random.chunks(bytes)), whole);
  return whole;
}

export async function* streamOf(chunks) {
  yield* chunks;
}

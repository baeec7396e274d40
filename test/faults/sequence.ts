import { createHash } from "node:crypto";

const SEED = process.env.PADDOCK_TEST_SEED ?? "1";
const IS_WHOLE = process.env.PADDOCK_TEST_FAULTS === "all";
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** All of a sequence under `npm run test:faults`, and otherwise its first tenth. */
export const roundsOf = (whole) => (IS_WHOLE ? whole : whole / 10);

/** A number from 0 up to 1, which only the seed and these words decide. */
export function draw(...words) {
  const digest = createHash("sha256").update([SEED, ...words].join("/"));
  return digest.digest().readUInt32BE() / 2 ** 32;
}

export const pick = (choices, ...words) => choices[Math.floor(draw(...words) * choices.length)];

/** Like `draw`, but those from the first `index` to any other lie evenly, so a tenth still spans a whole window. */
export const spread = (index, ...words) => (draw(...words) + index * GOLDEN_RATIO) % 1;

/** Puts what it takes to replay `play` in front of its failure. `describe` is asked only then. */
export async function replayable(describe, play) {
  try {
    return await play();
  } catch (error) {
    const replay = `Replay it with PADDOCK_TEST_SEED=${SEED} npm run test:faults`;
    throw new Error(`Seed ${SEED}, ${describe()}.\n${replay}`, { cause: error });
  }
}

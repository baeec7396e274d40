import { interruption } from "./run.mjs";

/**
 * Runs each contender, a function that returns one sample, once a round. Gives `{ samples }` for each by name,
 * or `{ failure }` for one that threw, which then sits out the remaining rounds.
 */
export async function interleave(contenders, { rounds, warmUps = 1 }) {
  const names = Object.keys(contenders);
  const results = Object.fromEntries(names.map((name) => [name, { samples: [] }]));
  for (let round = 0; round < warmUps + rounds; round++) {
    // The order turns, so that none always goes first.
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)]) {
      if (results[name].failure) continue;
      try {
        const sample = await contenders[name]();
        if (round >= warmUps) results[name].samples.push(sample);
      } catch (error) {
        interruption.throwIfAborted();
        results[name] = { failure: error.message };
      }
    }
  }
  return results;
}

export function median(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** One field of a result whose samples are objects. */
export function figureOf(result, field) {
  return result.failure ? result : { samples: result.samples.map((sample) => sample[field]) };
}

/** Sorts `[name, result]` pairs. One that failed comes first: it may have been the fastest, so none can stand in. */
export function fastestFirst(results) {
  const rankOf = (result) => (result.failure ? 0 : median(result.samples));
  return results.toSorted(([, a], [, b]) => rankOf(a) - rankOf(b));
}

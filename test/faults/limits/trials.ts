// A trial is a limit's name, a function of a size, and what else the trial needs:
// - `told`: the refusal that the function throws if the size is too much. Without it, the function gives false.
// - `lowerTo`: takes the place of a limit whose real size would cost too much.
// - `given`: sets up what both tries share, which the function gets after the size.
// - `by`: how far past the limit the second try is. A floor's is negative.
import { expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../../src/base/limits.ts";
import { stopClock, stopTimers, useRealClock } from "./clock.ts";

export function lower(name, value) {
  const real = LIMITS[name];
  LIMITS[name] = value;
  onTestFinished(() => {
    LIMITS[name] = real;
  });
}

/** For a limit that is told in a notice or a result, and throws nothing. */
export function refuseWith(...messages) {
  const said = messages.flat().filter(Boolean);
  if (said.length > 0) throw new Error(said.join("\n"));
}

async function tryBoth(attempt, [within, past], told) {
  expect(await attempt(within), "at the edge").not.toBe(false);
  if (told) await expect(async () => attempt(past)).rejects.toThrow(told);
  else expect(await attempt(past), "past the edge").toBe(false);
}

export function testSizes(trials) {
  test.for(trials)("%s holds at its edge", async ([name, attempt, { told, lowerTo, given, by = 1 } = {}]) => {
    onTestFinished(useRealClock);
    if (lowerTo) lower(name, lowerTo);
    const shared = await given?.();
    await tryBoth((size) => attempt(size, shared), [LIMITS[name], LIMITS[name] + by], told);
  });
}

/** The size is a time in milliseconds, which the function lets `pass`. */
function testTimes(trials, onStoppedClock) {
  test.for(trials)("%s ends on time", async ([name, attempt, { told, given } = {}]) => {
    onTestFinished(useRealClock);
    const shared = await given?.();
    const limitMs = LIMITS[name] * (name.endsWith("Days") ? 86_400_000 : 1000);
    try {
      await tryBoth(
        onStoppedClock((ms) => attempt(ms, shared)),
        [limitMs - 1, limitMs + 1],
        told,
      );
    } finally {
      vi.useRealTimers();
    }
  });
}

/** Timers stand still, and the second try goes on from where the first left the clock. */
export function testWaits(trials) {
  testTimes(trials, (attempt) => {
    stopTimers();
    return attempt;
  });
}

/** Only the date stands still, and each try starts from the real one, which is what new files get. */
export function testAges(trials) {
  testTimes(trials, (attempt) => (ms) => {
    useRealClock();
    stopClock();
    return attempt(ms);
  });
}

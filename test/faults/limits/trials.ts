// A trial is a limit's name, a function of a size, and what else the trial needs:
// - `told`: the refusal that the function throws if the size is too much. Without it, the function gives false.
// - `lowerTo`: takes the place of a limit whose real size would cost too much.
// - `given`: sets up what both tries share, which the function gets after the size.
// - `by`: how far past the limit the second try is. A floor's is negative.
import { Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../../../src/base/limits.ts";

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
    if (lowerTo) lower(name, lowerTo);
    const shared = await given?.();
    await tryBoth((size) => attempt(size, shared), [LIMITS[name], LIMITS[name] + by], told);
  });
}

/** The size is a time in milliseconds, which the function lets `pass` on a clock that otherwise stands still. */
export function testWaits(trials) {
  test.for(trials)("%s ends on time", async ([name, attempt, { told, given } = {}]) => {
    const shared = await given?.();
    const limitMs = LIMITS[name] * 1000;
    stopClock();
    try {
      await tryBoth((ms) => attempt(ms, shared), [limitMs - 1, limitMs + 1], told);
    } finally {
      vi.useRealTimers();
    }
  });
}

export const pass = (ms) => void vi.advanceTimersByTime(ms);

/** Polls with no timer, since the clock may stand still. */
export async function until(isSo) {
  while (!isSo()) await nextTurn();
}

/** Lets the time pass once `start` has set a timer, and then has the other side `answer`. */
export async function answeredAfter(ms, start, answer = () => {}) {
  vi.clearAllTimers();
  const outcome = start();
  outcome.catch(() => {});
  await until(() => vi.getTimerCount() > 0);
  pass(ms);
  await nextTurn();
  await answer();
  return outcome;
}

/** Node times a signal by a clock of its own, so that is moved to the test's. */
function stopClock() {
  vi.useFakeTimers({
    toFake: ["setTimeout", "clearTimeout", "Date", "performance"],
    shouldClearNativeTimers: true,
  });
  vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), ms);
    return controller.signal;
  });
}

/** For a limit on a socket's silence. Unlike Node's own timer, this one is not put off by traffic. */
export function timeSocketsByClock() {
  const timers = new WeakMap();
  vi.spyOn(Socket.prototype, "setTimeout").mockImplementation(function (ms) {
    clearTimeout(timers.get(this));
    const timeOut = () => this.emit("timeout");
    if (ms > 0) timers.set(this, setTimeout(timeOut, ms));
    return this;
  });
}

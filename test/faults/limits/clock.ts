// A clock that moves only when a trial moves it.
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";
import timers from "node:timers/promises";
import { vi } from "vitest";
import { loopbackServer } from "../../support/loopback.ts";

export function useRealClock() {
  vi.useRealTimers();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
}

/** At a whole second, which a file's time can hold exactly. */
export function stopClock(toFake = ["Date"]) {
  vi.useRealTimers();
  vi.useFakeTimers({ toFake, now: Math.floor(Date.now() / 1000) * 1000, shouldClearNativeTimers: true });
}

/** Timers too. Node times a signal by a clock of its own, so that is moved to this one. */
export function stopTimers() {
  stopClock(["Date", "performance", "setTimeout", "clearTimeout"]);
  vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => {
    const timeout = new AbortController();
    setTimeout(() => timeout.abort(new DOMException("It timed out.", "TimeoutError")), ms);
    return timeout.signal;
  });
}

/** For `setTimeout` of `node:timers/promises`, which fake timers leave alone, until `useRealClock`. */
export function replaceSleep(sleep) {
  vi.spyOn(timers, "setTimeout").mockImplementation(sleep);
  syncBuiltinESMExports();
}

export function stopTimersAndSleep() {
  stopTimers();
  replaceSleep((ms, value) => new Promise((resolve) => setTimeout(resolve, ms, value)));
}

export const pass = (ms) => void vi.advanceTimersByTime(ms);
export const setClockBack = (ms) => vi.setSystemTime(Date.now() - ms);

/** Polls with no timer, since the clock may stand still. */
export async function until(isSo) {
  while (!isSo()) await timers.setImmediate();
}

/** Lets the time pass once `start` has set a timer, and then has the other side `answer`. */
export async function answeredAfter(ms, start, answer = () => {}) {
  vi.clearAllTimers();
  const outcome = start();
  outcome.catch(() => {});
  await until(() => vi.getTimerCount() > 0);
  pass(ms);
  await timers.setImmediate();
  await answer();
  return outcome;
}

/** It takes this long, on stopped timers, over its first answer. */
export function slowServer(ms, body = "") {
  stopTimersAndSleep();
  return loopbackServer(async (_request, response, index) => {
    if (index === 0) pass(ms);
    await timers.setImmediate();
    response.writeHead(200, { etag: "e" }).end(body);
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

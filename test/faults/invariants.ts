// What must hold after any fault. `before` and `now` come from `Site.observe`.
import { isDeepStrictEqual } from "node:util";
import { expect, vi } from "vitest";
import { SECRETS } from "./site.ts";

/** Paddock rounds each charge to a billionth of a dollar. */
const ROUNDING_USD = 1e-6;

function missingFrom(now, before) {
  const present = new Set(now);
  return before.filter((each) => !present.has(each));
}

/** Each operation adds what its own command had acknowledged. */
export function expectNothingLost(before, now) {
  const events = (state) => state.events.map(({ session_id, seq, data }) => `${session_id} ${seq} ${data}`);
  const sessions = (state) => state.sessions.map(({ id }) => id);
  expect(missingFrom(events(now), events(before)), "Events were lost").toEqual([]);
  expect(missingFrom(sessions(now), sessions(before)), "Sessions were lost").toEqual([]);
  expect(missingFrom(now.trail, before.trail), "Audit entries were lost").toEqual([]);
  expect(now.secrets, "Secrets were lost").toEqual(SECRETS);
}

/** Even before any repair, each of the project's files is as one of `trees` has it. */
export function expectWholeFiles({ tree }, trees) {
  const isWhole = (path) => trees.some((allowed) => allowed[path] === tree[path]);
  const isFile = (path) => trees.every((allowed) => !allowed[path]?.startsWith("folder"));
  const paths = new Set(trees.flatMap(Object.keys));
  const torn = [...paths].filter((path) => isFile(path) && !isWhole(path));
  expect(torn, "Files are half written").toEqual([]);
}

/** After the next command, the whole project is one of them, with nothing left over. */
export function expectWholeTree({ tree }, trees) {
  const nearest = trees.find((allowed) => isDeepStrictEqual(allowed, tree)) ?? trees[0];
  expect(tree, "The project is half applied").toEqual(nearest);
}

/** By the provider's books and by Paddock's, which count a dead process's reservations. */
export function expectWithinCap(before, now, capUsd) {
  const billed = now.billedUsd - before.billedUsd;
  const charged = now.chargedUsd - before.chargedUsd;
  expect(Math.max(billed, charged), "The cap was passed").toBeLessThanOrEqual(capUsd + ROUNDING_USD);
  expect(charged, "A charge was lost").toBeGreaterThanOrEqual(billed - ROUNDING_USD);
}

/** The kernel takes a moment to end a sandbox. */
export function expectNoProcess(site, { timeout = 20_000 } = {}) {
  const check = () => expect(site.processes(), "Processes were left").toEqual([]);
  return vi.waitFor(check, { timeout, interval: 50 });
}

export function expectSoundTrail({ verification: { ok, problem } }) {
  expect({ ok, problem }, "The audit trail does not verify").toEqual({ ok: true });
}

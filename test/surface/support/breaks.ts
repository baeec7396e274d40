// What the comparers share. A break is `{ at, what }`: the path to a place, and what has happened there.

/** What users send may only widen. What they receive may grow, but lose nothing. */
export const SENT = "sent";
export const RECEIVED = "received";

export const broken = (what) => [{ at: [], what }];
export const GONE = broken("is gone");

export function within(step, breaks) {
  return breaks.map(({ at, what, origin = Symbol() }) => ({ at: [step, ...at], what, origin }));
}

/** Many paths may lead to one broken type. Its breaks share an `origin`, and the shortest path is told. */
export function linesOf(breaks) {
  const longestFirst = breaks.toSorted((a, b) => b.at.length - a.at.length);
  const byOrigin = new Map(longestFirst.map((each) => [each.origin ?? each, each]));
  return [...new Set([...byOrigin.values()].map(({ at, what }) => `${at.join(" > ")}: ${what}`))].sort();
}

export function fewest(lists) {
  return lists.toSorted((a, b) => a.length - b.length)[0];
}

/** Each entry of `old` must still be in `now`, and pass `compare`. */
export function eachKept(old = {}, now = {}, compare = () => []) {
  return Object.entries(old).flatMap(([name, entry]) =>
    within(name, Object.hasOwn(now, name) ? compare(entry, now[name], name) : GONE),
  );
}

export function lostFrom(old, now, noun) {
  const lost = old.filter((each) => !now.includes(each));
  return lost.flatMap((each) => broken(`has lost the ${noun} ${each}`));
}

export function changed(noun, old, now) {
  const [before, after] = [JSON.stringify(old), JSON.stringify(now)];
  return before === after ? [] : broken(`${noun} was ${before ?? "unset"}, and is ${after ?? "unset"}`);
}

/** A member of a union needs one counterpart that keeps it. Without one, the nearest says what is wrong. */
export function againstNearest(name, candidates, compare) {
  return fewest(candidates.map(compare)) ?? broken(`has lost ${name}`);
}

/** A tag is a field with one possible value. Objects that differ in one are different members of a union. */
export function tagsAgree(old, now) {
  return Object.entries(old).every(([name, value]) => !Object.hasOwn(now, name) || now[name] === value);
}

/** Compares each pair once. A pair that holds itself is taken to be sound while it is being compared. */
export function onceEach(compare) {
  const known = { [SENT]: new Map(), [RECEIVED]: new Map() };
  return (old, now, way) => {
    const ofOld = known[way].get(old) ?? new Map();
    known[way].set(old, ofOld);
    if (!ofOld.has(now)) {
      ofOld.set(now, []);
      ofOld.set(now, compare(old, now, way));
    }
    return ofOld.get(now);
  };
}

export function fieldBreaks(way, wasRequired, isRequired) {
  if (way === SENT) return isRequired && !wasRequired ? broken("is now required") : [];
  return wasRequired && !isRequired ? broken("may now be missing") : [];
}

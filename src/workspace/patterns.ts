import { isAbsolute, join, resolve } from "node:path";
import { beneath, expandHome, isWithin, resolveLinks } from "../base/paths.ts";
import { isAnchored, PathMatcher, type PathRule, splitPattern } from "../policy/path-matcher.ts";
import type { Rule } from "../policy/policy.ts";

/** Where a rule's fixed part really is on the host, and the wildcards that follow it. */
export function locateRule(rule: Rule, base: string, userHome: string): { place: string; rest: string } {
  const { fixed, rest } = splitPattern(rule.value);
  return {
    place: resolveLinks(resolve(base, expandHome(fixed || (isAbsolute(rule.value) ? "/" : "."), userHome))),
    rest,
  };
}

/**
 * The policy's patterns as they apply inside one real folder. A relative pattern starts at the project, a
 * bare name matches anywhere, and one that starts with a slash is tried both as a host path and from the
 * project's root, as .gitignore would read it. Links in a pattern's fixed part are resolved.
 */
export function rulesWithin(folder: string, rules: readonly Rule[], projectRoot: string, userHome: string) {
  return rules.flatMap((rule): PathRule[] => {
    const isHostPath = isWithin("~", rule.value);
    if (!isHostPath && (!isAnchored(rule.value) || rule.value.startsWith("**/"))) return [rule];
    const asWritten = folder === projectRoot && !isHostPath ? [rule] : [];
    const origin = { ...rule, written: rule.value };

    const { place, rest } = locateRule(rule, projectRoot, userHome);
    const inside = beneath(folder, place);
    if (inside !== undefined) {
      const resolved = rest === "" ? { value: inside, exact: true } : { value: join("/", inside, rest) };
      return [...asWritten, { ...origin, ...resolved }];
    }
    if (place === folder) return [...asWritten, { ...origin, value: `/${rest}` }];
    const fromAbove = beneath(place, folder);
    const remainders = fromAbove === undefined ? [] : remaindersOf(rest, fromAbove);
    return [...asWritten, ...remainders.map((remainder) => ({ ...origin, value: `/${remainder}` }))];
  });
}

/** What is left of a glob once it has matched its way down `path`. An empty remainder covers everything. */
function remaindersOf(glob: string, path: string): string[] {
  const segments = glob.split("/").filter((segment) => segment !== "");
  // The segments that could come next. All are followed at once, since trying each in turn may never end.
  let places = new Set([0]);
  for (const name of path.split("/")) {
    const further = new Set<number>();
    for (const place of places) {
      const segment = segments[place];
      if (segment === undefined || segment === "**") further.add(place);
      if (segment === "**") places.add(place + 1);
      else if (segment && new PathMatcher([{ value: segment, source: "" }]).match(name))
        further.add(place + 1);
    }
    places = further;
  }
  return [...places].map((place) => segments.slice(place).join("/"));
}

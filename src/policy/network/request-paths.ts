// A path is sent as it came, so a rule covers it only if that holds however a server reads it.
import { matchesWildcard } from "../wildcards.ts";

const ANY_DEPTH = "**";
/** npm writes the slash of a scoped name so, and registries take both spellings for one. */
const SCOPE_SLASH = /(\/(?:@|%40)[\w.-]+)%2f/gi;
/** Servers differ on these: an empty or dotted segment, a parameter, a backslash, a second round of escapes. */
const UNCLEAR = /\/\/|\/[. ]+(\/|$)|[\\;?#\p{Cc}]|%[\da-fu]/iu;

/** Its segments, where an escaped slash divides none and where it does. Nothing if it is unclear. */
function readingsOf(path: string): [string[], string[]] | undefined {
  const spelt = path.replace(SCOPE_SLASH, "$1/");
  try {
    const decoded = decodeURIComponent(spelt);
    if (!spelt.startsWith("/") || UNCLEAR.test(decoded.normalize("NFKC"))) return undefined;
    return [spelt.split("/").map(decodeURIComponent), decoded.split("/")];
  } catch {
    return undefined;
  }
}

export function isClearPath(path: string): boolean {
  return readingsOf(path) !== undefined;
}

/** For a bad pattern, the end of a sentence that says what to write instead. */
export function pathPatternProblem(pattern: string): string | undefined {
  if (!pattern.startsWith("/")) return 'must start with a slash, as in "/team/**"';
  if (!isClearPath(pattern)) return "must be a plain path, with no query, dotted or empty segment, ; or \\";
  if (pattern.replace(/\/\*\*$/, "").includes(ANY_DEPTH)) return "may have ** only as its whole last segment";
  return undefined;
}

/** `*` is any run of characters within a segment, and a last `**` is any number of segments. */
export function coversPath(pattern: string, path: string): boolean {
  const [wanted, given] = [readingsOf(pattern), readingsOf(path)];
  if (!wanted || !given) return false;
  return fitsSegments(wanted[0], given[0]) && fitsSegments(wanted[1], given[1]);
}

function fitsSegments(wanted: readonly string[], given: readonly string[]): boolean {
  const isOpen = wanted.at(-1) === ANY_DEPTH;
  const fixed = isOpen ? wanted.slice(0, -1) : wanted;
  if (isOpen ? given.length < fixed.length : given.length !== fixed.length) return false;
  return fixed.every((segment, index) => matchesWildcard(segment, given[index] ?? ""));
}

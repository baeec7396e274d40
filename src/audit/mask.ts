const MASK = "***";

const WORD = /[\w-]+/g;
/** The short words count only as a whole part of a name, or `monkey` and `bypass` would. */
const SECRET_NAME =
  /secret|passw(or)?d|passphrase|credential|(token|apikey|authorization|signature|cookie|(^|[_-])(key|pass|pwd|sig|auth|jwt|pat))$/i;
const SECRET_CAMEL_NAME = /[a-z](Key|Pass|Pwd)$/;

// Each of these is tried once, right after a name.
const ASSIGNMENT = /\\?["']?[ \t]{0,8}[=:][ \t]{0,8}|%3[Dd]/y;
const SPACES = /[ \t]{1,8}(?!-)/y;
const SCHEME = /(["']?)(bearer|basic|token|digest|negotiate)[ \t]{1,8}/iy;
/** A substitution is a command, which the trail must show. */
const QUOTED = /"(?:(?!\$\()[^"`\n]){1,1024}"|'[^'\n]{1,1024}'/y;
const BARE = /(\\?["'])?(?!\$\()[^\s"'`&;|<>()]+/y;
/** A cookie header holds many values. */
const COOKIES = /(?!\$\()[^"'`\n]+/y;

const URL_USER = /:\/\/([^\s/?#"']+)@/g;
const BARE_USER = /(?<![^\s"'=])(?!npm:)([\w.-]{1,64}:)[^\s/@"']{1,256}@(?!sha256:)/g;
const USER_FLAG = /((?<!\S)(?:-u|--user|--proxy-user)[ =]?["']?[\w.@-]{0,64}:)[^\s"']+/g;

/** Masks what is a credential by its place, such as `token=…`, whether or not it is a known secret. Linear in time. */
export function maskCredentials(text: string): string {
  let masked = maskNamedValues(text);
  // Compiling a pattern that cannot match would show in the time of a short command.
  if (masked.includes("@")) {
    masked = masked.replace(URL_USER, (_, user: string) => `://${withoutPassword(user)}@`);
    masked = masked.replace(BARE_USER, `$1${MASK}@`);
  }
  return masked.includes("-u") ? masked.replace(USER_FLAG, `$1${MASK}`) : masked;
}

/** A user with no password is most often a token. */
function withoutPassword(user: string): string {
  const colon = user.indexOf(":");
  if (colon !== -1) return user.slice(0, colon + 1) + MASK;
  return user === "git" ? user : MASK;
}

function maskNamedValues(text: string): string {
  let masked = "";
  let copied = 0;
  WORD.lastIndex = 0;
  for (let word = WORD.exec(text); word; word = WORD.exec(text)) {
    const start = valueStart(text, word[0], WORD.lastIndex);
    const end = start && valueEnd(text, word[0], start);
    if (!start || !end) continue;
    masked += text.slice(copied, start) + MASK;
    copied = end;
    WORD.lastIndex = end;
  }
  return masked + text.slice(copied);
}

function valueStart(text: string, name: string, from: number): number | undefined {
  if (name === "Bearer") return endOf(SPACES, text, from);
  if (!SECRET_NAME.test(name) && !SECRET_CAMEL_NAME.test(name)) return undefined;
  const takesNextWord = name.startsWith("-") || name.includes("_");
  const start = endOf(ASSIGNMENT, text, from) ?? (takesNextWord ? endOf(SPACES, text, from) : undefined);
  return start && (endOf(SCHEME, text, start) ?? start);
}

function valueEnd(text: string, name: string, start: number): number | undefined {
  const isCookieHeader = /cookie$/i.test(name) && text.startsWith(": ", start - 2);
  return endOf(QUOTED, text, start) ?? endOf(isCookieHeader ? COOKIES : BARE, text, start);
}

function endOf(pattern: RegExp, text: string, from: number): number | undefined {
  pattern.lastIndex = from;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

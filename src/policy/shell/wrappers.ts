import { type Options, readOptions } from "./options.ts";
import { ANY_WORDS, fileName, GAP, isKnown, literal, type Step, unknown, type Word } from "./word.ts";

/** A script that is handed to a shell. With no `isBash`, to the one that is running. */
export interface Script {
  kind: "script";
  words: Word[];
  isBash?: boolean;
}

export interface Wrapped {
  inner: Array<Step | Script>;
  /** It adds nothing to what it runs, so it needs no allow rule of its own. */
  isTransparent?: boolean;
}

type Unwrap = (args: Word[], name: string) => Wrapped | undefined;

function command(words: Word[], assignments: Word[] = []): Step[] {
  return words.length > 0 ? [{ kind: "command", assignments, words }] : [];
}

function unclear(name: string): Wrapped {
  return { inner: [unknown(`what ${name} would run`)] };
}

function withOptions(known: string, unwrap: (options: Options) => Wrapped | undefined): Unwrap {
  return (args, name) => {
    const options = readOptions(args, `${known} help version`);
    return options ? unwrap(options) : unclear(name);
  };
}

/** `PROGRAM [OPTIONS] [OPERANDS] COMMAND…` */
function prefix(known: string, { operands = 0, isTransparent = true } = {}): Unwrap {
  return withOptions(known, ({ rest }) => {
    if (rest.slice(0, operands).some(({ splits }) => splits)) return { inner: command([ANY_WORDS]) };
    // As in `flock FILE -c SCRIPT`.
    if (rest[operands]?.text.startsWith("-")) return { inner: command([ANY_WORDS]) };
    return { inner: command(rest.slice(operands)), isTransparent };
  });
}

function withAssignments(words: Word[]): Step[] {
  const first = words.findIndex(({ text, splits }) => splits || !/^[^\0=]*=/.test(text));
  if (words[first]?.text === "-") return command([ANY_WORDS]);
  return first === -1 ? [] : command(words.slice(first), words.slice(0, first));
}

function replacing(marker: string, words: Word[]): Word[] {
  return words.map(({ text, written, splits }) => ({
    text: text.replaceAll(marker, GAP),
    written: written.replaceAll(marker, GAP),
    splits,
  }));
}

const xargs = withOptions(
  "0 r t p x o a= d= E= I= L= n= P= s= i? l? e? null no-run-if-empty verbose exit arg-file= delimiter= max-args= max-procs= max-chars= replace?",
  ({ given, rest }) => {
    const markers = ["I", "i", "replace"].filter((name) => given.has(name));
    const marker = given.get(markers[0] ?? "") ?? literal("{}");
    if (markers.length > 1 || !isKnown(marker) || marker.text === "") return unclear("xargs");
    if (rest.length === 0) return undefined;
    const words = markers.length > 0 ? replacing(marker.text, rest) : rest;
    // A count that comes after -I cancels it.
    const appends = markers.length === 0 || ["L", "l", "n", "max-args"].some((name) => given.has(name));
    return { inner: command(appends ? [...words, ANY_WORDS] : words) };
  },
);

const find: Unwrap = (args) => {
  const inner: Wrapped["inner"] = [];
  let words: Word[] | undefined;
  for (const word of args) {
    const isEnd = word.text === ";" || (word.text === "+" && words?.at(-1)?.text === "{}");
    // An expansion could hold a whole -exec, or be the start of the one that ends here.
    if ((word.splits && /[$\0]/.test(word.written)) || (isEnd && !words))
      inner.push(...unclear("find").inner);
    if (words && isEnd) {
      inner.push(...command([...replacing("{}", words), ...(word.text === "+" ? [ANY_WORDS] : [])]));
      words = undefined;
    } else if (!/^-(exec|ok)(dir)?$/.test(word.text)) words?.push(word);
    else if (words) return unclear("find");
    else words = [];
  }
  return words ? unclear("find") : { inner };
};

/** A script in a file is a program like any other. One that arrives through a pipe cannot be seen. */
function scriptFile(file: Word | undefined, name: string): Wrapped | undefined {
  const isFile = file && fileName(file) && !/^-|(^|\/)(dev|proc|fd)\/|(^|\/)stdin$/.test(file.text);
  return isFile ? undefined : unclear(name);
}

const shell: Unwrap = (args, name) => {
  const options = readOptions(args, "c e u x v l n f o= login noprofile norc help version");
  if (!options) return unclear(name);
  const { given, rest } = options;
  const [first] = rest;
  const setting = given.get("o")?.text ?? "errexit";
  if (first?.text.startsWith("+") || !/^(errexit|nounset|pipefail|xtrace)$/.test(setting))
    return unclear(name);
  if (given.has("help") || given.has("version")) return undefined;
  if (!given.has("c")) return scriptFile(first, name);
  return (
    first && { inner: [{ kind: "script", words: [first], isBash: name === "bash" }], isTransparent: true }
  );
};

const withoutDashes = (args: Word[]) => (args[0]?.text === "--" ? args.slice(1) : args);
const source: Unwrap = (args, name) => scriptFile(withoutDashes(args)[0], name);

/** For what runs a text, or gives a name a new meaning, when an argument fits. */
function unclearWith(argument: RegExp): Unwrap {
  return (args, name) => (args.some(({ text }) => argument.test(text)) ? unclear(name) : undefined);
}

const sudo = withOptions("E H n S k b u= g= D= preserve-env? non-interactive user= group=", ({ rest }) => ({
  inner: withAssignments(rest),
}));

const WRAPPERS: Record<string, Unwrap> = {
  env: withOptions("i 0 v u= C= ignore-environment null unset= chdir=", ({ given, rest }) => ({
    inner: withAssignments(rest),
    isTransparent: given.size === 0,
  })),
  command: withOptions("p v V", ({ given, rest }) =>
    given.has("v") || given.has("V") ? undefined : { inner: command(rest), isTransparent: true },
  ),
  time: withOptions("p v q a f= o= portability verbose format= output=", ({ given, rest }) => ({
    inner: withAssignments(rest),
    isTransparent: !given.has("o") && !given.has("output"),
  })),
  builtin: prefix(""),
  exec: prefix("c l a="),
  nohup: prefix(""),
  nice: prefix("n= adjustment= 0 1 2 3 4 5 6 7 8 9"),
  ionice: prefix("t c= n= class= classdata="),
  setsid: prefix("c f w ctty fork wait"),
  stdbuf: prefix("i= o= e= input= output= error="),
  timeout: prefix("v k= s= foreground preserve-status verbose kill-after= signal=", { operands: 1 }),
  taskset: prefix("a c cpu-list", { operands: 1 }),
  flock: prefix("s x n o u w= E= shared exclusive nonblock timeout=", { operands: 1, isTransparent: false }),
  chroot: prefix("", { operands: 1, isTransparent: false }),
  unshare: prefix("r m n p f u i U", { isTransparent: false }),
  strace: prefix("f c q t T e= o= s=", { isTransparent: false }),
  busybox: prefix("", { isTransparent: false }),
  sudo,
  doas: sudo,
  xargs,
  find,
  eval: (args) => ({ inner: [{ kind: "script", words: withoutDashes(args) }], isTransparent: true }),
  trap: withOptions("l p", ({ rest }) =>
    rest[0]?.text === "-" ? undefined : { inner: [{ kind: "script", words: rest.slice(0, 1) }] },
  ),
  watch: withOptions("t g e c b d? n= interval=", ({ rest }) => ({
    inner: [{ kind: "script", words: rest, isBash: false }],
  })),
  source,
  ".": source,
  ...Object.fromEntries(["bash", "sh", "dash", "ash", "ksh", "zsh"].map((name) => [name, shell])),
  ...Object.fromEntries(
    ["su", "runuser", "script", "parallel", "fish", "csh", "tcsh"].map((name) => [name, () => unclear(name)]),
  ),
  alias: unclearWith(/[=\0]/),
  hash: unclearWith(/^-\w*p|\0/),
  enable: unclearWith(/./),
  compgen: unclearWith(/^-\w*[CFW]|^\0/),
  mapfile: unclearWith(/^-\w*C|^\0/),
  readarray: unclearWith(/^-\w*C|^\0/),
};

/** What a program would run in its turn, if it is one of those whose job that is. */
export function unwrap(name: string, words: Word[]): Wrapped | undefined {
  return Object.hasOwn(WRAPPERS, name) ? WRAPPERS[name]?.(words.slice(1), name) : undefined;
}

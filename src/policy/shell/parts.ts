import { normalize } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import { parseScript } from "./parse.ts";
import { definesGitAlias, fromSubcommand, withoutGitMessages } from "./subcommands.ts";
import { type Command, fileName, GAP, isKnown, literal, type Step, unknown, type Word } from "./word.ts";
import { type Script, unwrap } from "./wrappers.ts";

/** Stands, with the space before it, for words that may not be there at all. */
export const WORDS_GAP = "\x01";

/** One thing that a command does, in the forms that rules are matched against. */
export interface Part {
  /** The only form that an allow rule is matched against. Empty if nothing of the part is known. */
  text: string;
  /** It in a few words, with none of its arguments. */
  label: string;
  /** Forms that put it under a deny or ask rule. */
  readings: string[];
  /** Forms that it may turn out to have. They have gaps, or rest on a guess. */
  guesses: string[];
  /** It could run anything. */
  isUnknown?: boolean;
  /** It does nothing that an allow rule need name. */
  isTransparent?: boolean;
  /** Its arguments are only data, so their gaps matter only to a rule that names its program. */
  isInert?: boolean;
}

const INERT_PROGRAMS = new Set(["echo", "printf", "cd", "test", "[", ":", "true", "false", "export", "exit"]);
const DECLARING_PROGRAMS = new Set(["export", "declare", "typeset", "local", "readonly"]);
/** Variables that steer the shell or other programs are upper case, but for these. */
const LOCAL_VARIABLE = /^(?!npm_|\w*_proxy\b)[a-z_][a-z\d_]*[[+=]/;
/** The shell itself runs what these hold. */
const RUNS_ITS_VALUE = /^(PS4|BASH_ENV|PROMPT_COMMAND|BASH_FUNC_[^=]*|BASH_ALIASES|BASH_CMDS)[[+=]/;

/** A script that sets those of its variables that the shell would run, so that the rules judge them. */
export function withShellVariables(script: string, env: object): string {
  const settings = Object.keys(env).filter((name) => RUNS_ITS_VALUE.test(`${name}=`));
  return settings.map((name) => `${name}=\n`).join("") + script;
}

/** The call that the rules judge for a script which no agent wrote: a workflow's step, or a template's. */
export function judgedScript({ script, env }: { script: string; env: object }) {
  return { name: "shell", effect: "runs", command: withShellVariables(script, env) } as const;
}

/** The parts of a script, or of one program's words. */
export function partsOf(command: string | readonly string[]): Part[] {
  const parts: Part[] = [];
  const steps: Step[] =
    typeof command === "string"
      ? parseScript(command, true, 0)
      : [{ kind: "command", assignments: [], words: command.map(literal) }];
  for (const step of steps) collect(parts, step, true, 0);
  return parts;
}

function collect(parts: Part[], step: Step | Script, isBash: boolean, depth: number): void {
  if (depth > LIMITS.shellDepth) parts.push(unknownPart("nesting that is too deep"));
  else if (step.kind === "unknown") parts.push(unknownPart(step.why));
  else if (step.kind === "write") parts.push(writePart(step.target));
  else if (step.kind === "command") collectCommand(parts, step, isBash, depth);
  else {
    const dialect = step.isBash ?? isBash;
    const steps = parseScript(step.words.map(({ text }) => text).join(" "), dialect, depth);
    if (!step.words.every(isKnown)) steps.push(unknown("a script that is put together as it runs"));
    for (const inner of steps) collect(parts, inner, dialect, depth + 1);
  }
}

function collectCommand(parts: Part[], command: Command, isBash: boolean, depth: number): void {
  const { assignments, words } = command;
  const [program] = words;
  const name = program && fileName(program);
  const settings = DECLARING_PROGRAMS.has(name ?? "") ? [...assignments, ...words] : assignments;
  if (settings.some(({ text }) => RUNS_ITS_VALUE.test(text)))
    parts.push(unknownPart("a variable that the shell runs"));
  if (!program) {
    for (const assignment of assignments) parts.push(assignmentPart(assignment));
  } else if (name === undefined) {
    const text = spell([...assignments, ...words]);
    parts.push({ ...unknownPart("a program that is named as it runs"), text, readings: [text] });
  } else {
    const wrapped = unwrap(name, words);
    const part = programPart(name, program, command);
    const isPlain = assignments.length === 0 && program.text === name;
    part.isTransparent = isPlain && wrapped?.isTransparent === true && wrapped.inner.length > 0;
    parts.push(part);
    if (name === "git" && definesGitAlias(words)) parts.push(unknownPart("a git alias"));
    for (const step of wrapped?.inner ?? []) collect(parts, step, isBash, depth + 1);
  }
}

function programPart(name: string, program: Word, { assignments, words }: Command): Part {
  const isInert = INERT_PROGRAMS.has(name);
  const isPath = program.text !== name;
  const args = name === "git" ? withoutGitMessages(words.slice(1)) : words.slice(1);
  const withName = (rest: readonly Word[]) => [literal(name), ...rest];
  const [plain, ...guessed] = isInert ? [] : fromSubcommand(name, args).map(withName);
  const text = spell(assignments.concat(words));
  const forms = [withName(args)];
  const readings = isPath || assignments.length > 0 ? [text, spell(words), spell(withName(args))] : [text];
  if (plain) {
    forms.push(plain);
    readings.push(spell(plain));
  }
  // A rule may name a program by its path. A gap in that path would leave every rule in doubt.
  if (isPath && isKnown(program)) forms.push(words);
  const guesses = forms
    .filter((form) => !form.every(isKnown))
    .concat(guessed)
    .map(outline);
  const setting = assignments.length > 0 ? ` with ${variableOf(assignments[0])} set` : "";
  const label = `this use of ${isPath ? "a path to " : ""}${name}${setting}`;
  return { text, label, readings, guesses, isInert, isTransparent: false };
}

function assignmentPart(assignment: Word): Part {
  const text = spell([assignment]);
  const isTransparent = LOCAL_VARIABLE.test(text);
  return { text, label: `setting ${variableOf(assignment)}`, readings: [text], guesses: [], isTransparent };
}

function writePart({ text, written, splits }: Word): Part {
  // Normalising can take quadratic time.
  if (written.length > LIMITS.pathCharacters) return unknownPart("too long a path");
  // So that `/tmp/../x` is not taken for something in /tmp.
  const words = [literal(">"), { text: normalize(text), written: normalize(written), splits }];
  const guesses = text.includes(GAP) ? [outline(words)] : [];
  const label = "redirecting output to this file";
  return { text: spell(words), label, readings: [spell(words)], guesses, isInert: true };
}

function unknownPart(label: string): Part {
  return { text: "", label, readings: [], guesses: [], isUnknown: true };
}

function variableOf(assignment: Word | undefined): string {
  return /^\w*/.exec(assignment?.text ?? "")?.[0] ?? "";
}

/** Rules and commands alike have each run of white space read as one space. */
export function singleSpaced(text: string): string {
  return text.replace(/[ \t\n]{2,}|[\t\n]/g, " ");
}

function spell(words: readonly Word[]): string {
  return singleSpaced(words.map(({ written }) => written).join(" ")).replace(/ $/, "");
}

function outline(words: readonly Word[]): string {
  const text = singleSpaced(words.map((word) => word.text).join(" ")).replace(/ $/, "");
  return text.replace(/ \0+(?= |$)/g, WORDS_GAP);
}

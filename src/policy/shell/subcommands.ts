import { ANY_WORDS, GAP, type Word } from "./word.ts";

/** Options that come before a subcommand and take the next word. Git's list is whole. */
const TAKE_A_VALUE = new Map([
  [
    "git",
    [
      "-C",
      "-c",
      "--git-dir",
      "--work-tree",
      "--namespace",
      "--config-env",
      "--attr-source",
      "--super-prefix",
    ],
  ],
  ["npm", ["--prefix", "-C", "--workspace", "-w", "--registry"]],
  ["pnpm", ["--dir", "-C", "--filter", "-F"]],
  ["yarn", ["--cwd"]],
  ["cargo", ["-C", "-Z", "--config"]],
  ["docker", ["-H", "--host", "-c", "--context", "--config"]],
  ["kubectl", ["-n", "--namespace", "--context", "--kubeconfig", "--cluster"]],
]);
const GUESSES_MAX = 8;

/**
 * The arguments without the options that lead them, so that `git -C app push` reads as `git push`. The first
 * is the plain reading. Each further one supposes that one more unfamiliar option takes a value.
 */
export function fromSubcommand(program: string, args: readonly Word[]): Word[][] {
  const readings: Word[][] = [];
  let mayBeValue = false;
  for (let position = 0; position < args.length; position++) {
    const { text, splits } = args[position] as Word;
    const isOption = /^[-+]/.test(text);
    if (isOption && splits) return [...readings, [ANY_WORDS]];
    if (TAKE_A_VALUE.get(program)?.includes(text)) {
      if (args[++position]?.splits) return [...readings, [ANY_WORDS]];
    } else if (!isOption) {
      if (position > 0) readings.push(args.slice(position));
      if (!mayBeValue) break;
      if (readings.length === GUESSES_MAX) return [...readings, [ANY_WORDS]];
    }
    const isFamiliar = program === "git" || TAKE_A_VALUE.get(program)?.includes(text);
    mayBeValue = text.startsWith("-") && !text.includes("=") && !isFamiliar;
  }
  return readings;
}

/** Whether git is given an alias, which could make any word mean any subcommand. */
export function definesGitAlias(args: readonly Word[]): boolean {
  return args.some(({ text }, position) => {
    const isSetting = /^(-c|--config-env)$/.test(args[position - 1]?.text ?? "");
    return /^--config-env=alias\./i.test(text) || (isSetting && /^(alias\.|[^=.]*\0)/i.test(text));
  });
}

/** A quoted message is only ever text, whatever is put into it. */
export function withoutGitMessages(args: readonly Word[]): Word[] {
  return args.map((word, position) => {
    const isMessage = /^(-[a-z]*m|--message)$/.test(args[position - 1]?.text ?? "") && !word.splits;
    return isMessage ? { ...word, text: word.text.replaceAll(GAP, "…") } : word;
  });
}

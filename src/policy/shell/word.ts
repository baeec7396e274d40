/** Stands for text that is known only when the command runs. No real argument can hold this character. */
export const GAP = "\0";

/** One word of a command, with its quotes removed. */
export interface Word {
  /** With a gap for each expansion. */
  text: string;
  /** The same, but with `$NAME`, `~` and file patterns as they were written. */
  written: string;
  /** It may become several words, or none. */
  splits: boolean;
}

export const ANY_WORDS: Word = { text: GAP, written: GAP, splits: true };

export function literal(text: string): Word {
  return { text, written: text, splits: false };
}

export function isKnown({ text }: Word): boolean {
  return !text.includes(GAP);
}

/** The last segment of a path, if that much is known. */
export function fileName({ text, splits }: Word): string | undefined {
  const name = text.slice(text.lastIndexOf("/") + 1);
  return splits || name.includes(GAP) ? undefined : name;
}

export interface Command {
  kind: "command";
  assignments: Word[];
  words: Word[];
}

/** What a script does, as far as its text says. */
export type Step = Command | { kind: "write"; target: Word } | { kind: "unknown"; why: string };

export function unknown(why: string): Step {
  return { kind: "unknown", why };
}

import { GAP, literal, type Word } from "./word.ts";

export interface Options {
  /** Each option that was given, by its letter or long name, with its value if it takes one. */
  given: Map<string, Word | undefined>;
  rest: Word[];
}

/**
 * Reads the options in front of a program's operands. `known` names them, apart by spaces: with `=` after
 * one that takes a value, and `?` after one whose value can only be attached. Gives nothing if another
 * appears, or could, since it might take the next word.
 */
export function readOptions(args: readonly Word[], known: string): Options | undefined {
  const names = known.split(" ");
  const given: Options["given"] = new Map();
  let position = 0;
  for (let word = args[0]; word; word = args[position]) {
    const { text } = word;
    if (text.startsWith(GAP) && (word.splits || !text.includes("/"))) return undefined;
    if (!/^-./s.test(text)) break;
    position++;
    if (text === "--") break;
    if (word.splits) return undefined;
    for (const [name, attached] of spellings(text, names)) {
      const needsValue = names.includes(`${name}=`);
      if (!needsValue && !names.includes(name) && !names.includes(`${name}?`)) return undefined;
      let value = attached === undefined ? undefined : literal(attached);
      if (needsValue) value ??= args[position++];
      if (value?.splits) return undefined;
      given.set(name, value);
    }
  }
  return { given, rest: args.slice(position) };
}

/** The options in one word, each with any value that is attached to it. */
function spellings(text: string, names: readonly string[]): Array<[string, string | undefined]> {
  if (text.startsWith("--")) {
    const equals = text.indexOf("=");
    return [equals === -1 ? [text.slice(2), undefined] : [text.slice(2, equals), text.slice(equals + 1)]];
  }
  const found: Array<[string, string | undefined]> = [];
  for (let at = 1; at < text.length; at++) {
    const letter = text.charAt(at);
    const takesRest = names.includes(`${letter}=`) || names.includes(`${letter}?`);
    found.push([letter, (takesRest && text.slice(at + 1)) || undefined]);
    if (takesRest) break;
  }
  return found;
}

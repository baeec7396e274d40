import { sha256 } from "../../base/sha256.ts";
import { LANGUAGES } from "../languages/all.ts";
import { type Grammar, grammarOf, languageNameOf } from "../syntax/grammars.ts";
import { parserFor, withTree } from "../syntax/parsers.ts";
import { lineStartsOf, sourceTextOf } from "../syntax/source-text.ts";
import { copyTree } from "../syntax/syntax.ts";
import { Reader, type Rule } from "./reader.ts";
import { bareRecord, type FileRecord, recordOf } from "./record.ts";

const rulesByGrammar = new Map<Grammar, Map<string, Rule>>();

/** Gives nothing for a text that takes too long to parse, or is nested too deeply to walk. */
export async function factsOf(text: string, grammar: Grammar) {
  const parse = withTree(await parserFor(grammar), text, (tree) => ({
    root: copyTree(tree, text),
    hasErrors: tree.rootNode.hasError,
  }));
  if (!parse) return undefined;
  const rules =
    rulesByGrammar.get(grammar) ?? new Map(Object.entries(LANGUAGES[languageNameOf(grammar)].rules));
  rulesByGrammar.set(grammar, rules);
  const reader = new Reader(text, rules);
  try {
    reader.read(parse.root);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  return { facts: reader.facts, hasErrors: parse.hasErrors };
}

export function hashOf(bytes: Uint8Array): string {
  return sha256(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)).slice(0, 32);
}

export async function extract(path: string, bytes: Uint8Array, hash: string): Promise<FileRecord> {
  const source = sourceTextOf(bytes);
  const grammar = grammarOf(path);
  if ("skipped" in source) return { ...bareRecord(hash), skipped: source.skipped };
  if (!grammar) return bareRecord(hash, source.text);
  const read = await factsOf(source.text, grammar);
  if (!read) return { ...bareRecord(hash), skipped: "too complex" };
  const lines = lineStartsOf(source.text.trimEnd()).length;
  return { ...recordOf(read.facts), hash, lines, hasErrors: read.hasErrors || undefined };
}

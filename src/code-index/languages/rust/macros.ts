import { MACRO, NONE, type TermId, TYPE, VALUE } from "../../facts/facts.ts";
import type { Reader, Rules } from "../../facts/reader.ts";
import type { Syntax } from "../../syntax/syntax.ts";
import { fieldOf } from "./expressions.ts";
import { pathStart, readPath } from "./paths.ts";
import { INDEXED, TRIED } from "./prelude.ts";

const WORDS = new Set(["identifier", "self", "super", "crate", "metavariable", "integer_literal"]);
/** What stands before the name of an item, and before any name that is being declared. */
const ITEM = /(?<![*'\w])(struct|enum|type|const|static|trait|ref)\s+(mut\s+)?$/;
const DECLARING = /\b(let|fn|for|struct|enum|mod|type|const|static|trait|ref)\s+(mut\s+)?$/;
const CLOSURE_OPENING = /(^|[,(=]|move)\|(&|\(|mut)?$/;

/**
 * A macro's arguments are only tokens. Most are expressions, so chains such as `a::b(c).d` are read as those, from
 * the text between the words. Gives the value of the first chain. `struct` is the type whose fields they fill.
 */
function readTokens(tree: Syntax, r: Reader, struct?: TermId): TermId {
  const { source, children } = tree;
  const chains: TermId[] = [];
  let value = NONE;
  let isInClosureHead = false;
  for (const [index, node] of children.entries()) {
    const before = source.slice(children[index - 1]?.end ?? tree.start + 1, node.start);
    const after = source.slice(node.end, node.end + 8).trimStart();
    const link = before.replace(/\s/g, "");
    if (link.startsWith("?")) value = r.part(value, TRIED);
    if (CLOSURE_OPENING.test(link) && (index === 0 || link !== "|")) isInClosureHead = true;
    else if (link.includes("|")) isInClosureHead = false;
    const goesOn = /^\??(\.|::)?$/.test(link) && index > 0;
    if (!goesOn && index > 0) chains.push(value);

    if (node.type === "token_tree" || node.type === "token_repetition") {
      const opening = source[node.start];
      const isLiteral = opening === "{" && link === "" && /^\p{Lu}/u.test(node.previous?.text ?? "");
      const inner = r.block(() => readTokens(node, r, isLiteral ? r.instance(value) : undefined));
      if (link === "!") value = NONE;
      else if (!goesOn) value = inner;
      else if (opening === "(") value = r.call(value, []);
      else value = opening === "[" ? r.part(value, INDEXED) : r.instance(value);
    } else if (!WORDS.has(node.type) || (ITEM.test(before) && /^\p{Lu}/u.test(node.text))) {
      value = NONE;
    } else if (
      (isInClosureHead || DECLARING.test(before)) &&
      /^[a-z_]/.test(node.text) &&
      !after.startsWith("::")
    ) {
      r.shadow(node, NONE);
      value = NONE;
    } else {
      const isField = (index === 0 || link.endsWith(",")) && /^([,}]|:[^:])/.test(after);
      if (struct !== undefined && isField) fieldOf(struct, node, r);
      value = readWord(node, link, after, value, r);
    }
  }
  return chains[0] ?? value;
}

function readWord(node: Syntax, link: string, after: string, previous: TermId, r: Reader): TermId {
  const isCalled = /^(\(|::\s*<)/.test(after);
  if (/(^|[^.])\.$/.test(link)) return isCalled ? r.member(previous, node) : fieldOf(previous, node, r);
  const isMacro = /^![^=]/.test(after);
  const isType = after.startsWith("::") || (/^\p{Lu}/u.test(node.text) && !isCalled);
  const spaces = isMacro ? MACRO : isType ? TYPE | VALUE : VALUE;
  const role = isMacro ? "call" : undefined;
  if (link.endsWith("::")) return r.member(link === "::" ? previous : NONE, node, spaces, role);
  // A named argument, a field of a struct, or a lifetime.
  if (/^(=[^=>]|:[^:])/.test(after) || link.endsWith("'") || node.type === "integer_literal") return NONE;
  if (node.type === "metavariable" && node.text !== "$crate") return NONE;
  if (node.type === "self" && !after.startsWith("::")) return r.implied("self", VALUE);
  return pathStart(node, r, after.startsWith("::") && !isCalled ? TYPE : spaces, role);
}

export const MACROS: Rules = {
  macro_invocation(node, r) {
    const name = node.at("macro");
    r.called(readPath(name, r, MACRO));
    const first = r.read(node.ofType("token_tree"));
    if (name?.text === "vec") return r.builtin("Vec", first);
    return name?.text === "try" ? r.part(first, TRIED) : NONE;
  },
  token_tree: (node, r) => r.block(() => readTokens(node, r)),
};

import { ANY, FIELD, NONE, type TermId } from "../../facts/facts.ts";
import { each, type Reader, type Rules } from "../../facts/reader.ts";
import type { Syntax } from "../../syntax/syntax.ts";
import { annotated } from "./annotations.ts";
import { outerScopeOf, readParameter } from "./functions.ts";
import { assign, elementOf } from "./targets.ts";

/** How many items of a literal say what it holds. */
const SAMPLE = 8;

/** `isinstance(name, types)`. */
interface InstanceTest {
  name: string;
  types: string[];
}

export function instanceTestsIn(node: Syntax | undefined): InstanceTest[] {
  if (node?.type === "parenthesized_expression") return instanceTestsIn(node.first);
  if (node?.type === "boolean_operator") return node.has("and") ? node.children.flatMap(instanceTestsIn) : [];
  if (node?.type !== "call" || node.at("function")?.text !== "isinstance") return [];
  const [subject, type] = node.listAt("arguments");
  if (subject?.type !== "identifier" || !type) return [];
  return [
    { name: subject.text, types: (type.type === "tuple" ? type.children : [type]).map(({ text }) => text) },
  ];
}

export function narrowBy(tests: readonly InstanceTest[], r: Reader): void {
  for (const { name, types } of tests) {
    r.narrow(name, r.union(types.map((type) => r.instance(r.impliedPath(type)))));
  }
}

/** Reads `then` knowing what `condition` says of the types of its variables. */
export function assuming(condition: Syntax | undefined, r: Reader, then: () => TermId): TermId {
  const tests = instanceTestsIn(condition);
  if (tests.length === 0) return then();
  return r.block(() => {
    narrowBy(tests, r);
    return then();
  });
}

function readCall(node: Syntax, r: Reader): TermId {
  const callee = node.at("function");
  const list = node.at("arguments");
  const args = list?.type === "argument_list" ? list.children : list ? [list] : [];
  const word = callee?.type === "identifier" ? callee.text : (callee?.at("attribute")?.text ?? "");
  if (word === "cast" && args.length === 2) {
    r.read(callee);
    r.read(args[1]);
    return annotated(args[0], r);
  }
  const of = r.read(callee);
  const result = r.call(of, args);
  if (word === "super") return r.self("super");
  const call = r.terms[result];
  if (word === "type" && call?.op === "call" && args.length === 1) return r.typeOf(call.args[0] ?? NONE);
  // The keywords of a data class are its fields.
  const keywords = /^_*[A-Z]/.test(word) ? args.filter(({ type }) => type === "keyword_argument") : [];
  for (const keyword of keywords) r.member(r.instance(of), keyword.at("name"), FIELD);
  return result;
}

function readComprehension(node: Syntax, r: Reader): TermId {
  return r.block(() => {
    for (const clause of node.children.slice(1)) {
      if (clause.type !== "for_in_clause") r.read(clause);
      else assign(clause.at("left"), r, elementOf(r.read(clause.at("right")), r), { scope: r.scope });
    }
    const body = node.first;
    if (body?.type === "pair") return r.builtin("dict", ...r.readAll(body.children));
    return r.builtin("list", r.read(body));
  });
}

export const EXPRESSIONS: Rules = {
  identifier: (node, r) => r.name(node, ANY),
  attribute(node, r) {
    const object = r.read(node.at("object"));
    const name = node.at("attribute");
    return name?.text === "__class__" ? r.typeOf(object) : r.member(object, name, ANY);
  },
  call: readCall,
  keyword_argument: (node, r, expected) => r.read(node.at("value"), expected),
  type: annotated,

  subscript(node, r) {
    const [object = NONE] = r.readAll(node.children);
    const index = node.at("subscript");
    if (index?.type === "slice") return object;
    const item = index?.type === "integer" ? r.item(object, Number(index.text)) : NONE;
    return r.either(item, r.resultOf(object, "__getitem__"));
  },

  lambda(node, r, expected) {
    const parameters = node.listAt("parameters");
    for (const parameter of parameters) r.read(parameter.at("value"));
    const read = () => {
      for (const [index, parameter] of parameters.entries())
        readParameter(parameter, r, NONE, r.parameterOf(expected, index));
      r.returns(node.at("body"));
    };
    return r.inside(r.declare("", "function"), read, outerScopeOf(r));
  },

  ...each(
    "list_comprehension set_comprehension generator_expression dictionary_comprehension",
    readComprehension,
  ),
  ...each("list set", (node, r) => r.builtin("list", r.union(r.readAll(node.children).slice(0, SAMPLE)))),
  ...each("tuple expression_list", (node, r) => r.tuple(r.readAll(node.children))),
  dictionary(node, r) {
    const values = node.children.map((pair) => r.readAll(pair.children)[1] ?? NONE);
    return r.builtin("dict", NONE, r.union(values.slice(0, SAMPLE)));
  },
  string(node, r) {
    r.readAll(node.allOfType("interpolation"));
    return r.builtin("str");
  },
  integer: (_, r) => r.builtin("int"),

  parenthesized_expression: (node, r, expected) => r.read(node.first, expected),
  await: (node, r) => r.unwrapped(r.read(node.first), "__awaited__"),
  yield(node, r) {
    const value = r.read(node.first);
    r.gives(node.has("from") ? value : r.builtin("Iterator", value));
  },
  named_expression(node, r) {
    const value = r.read(node.at("value"));
    assign(node.at("name"), r, value);
    return value;
  },
  conditional_expression(node, r) {
    const [then, condition, otherwise] = node.children;
    r.read(condition);
    return r.union([assuming(condition, r, () => r.read(then)), r.read(otherwise)]);
  },
  boolean_operator(node, r) {
    const left = r.read(node.first);
    if (node.has("and")) return assuming(node.first, r, () => r.read(node.last));
    return r.union([left, r.read(node.last)]);
  },
  binary_operator(node, r) {
    const [left = NONE] = r.readAll(node.children);
    const method = OPERATORS.get(node.tokens[0] ?? "");
    return method ? r.resultOf(left, method) : NONE;
  },
};

const OPERATORS = new Map([
  ["+", "__add__"],
  ["-", "__sub__"],
  ["*", "__mul__"],
  ["/", "__truediv__"],
  ["|", "__or__"],
  ["&", "__and__"],
]);

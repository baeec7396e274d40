import { ANY, NONE, type TermId } from "../../facts/facts.ts";
import { each, type Reader, type Rules } from "../../facts/reader.ts";
import type { Syntax } from "../../syntax/syntax.ts";
import { annotated } from "./annotations.ts";
import { assuming, instanceTestsIn, narrowBy } from "./expressions.ts";
import { outerScopeOf, readFunction, readTypeParameters } from "./functions.ts";
import { assign, elementOf, NEVER } from "./targets.ts";

const TYPE_FORM =
  /^(\w+\.)?(Optional|Union|Callable|Annotated|List|Dict|Tuple|Type|Iterable|Sequence|Mapping|list|dict|tuple|type)$/;

function readClass(node: Syntax, r: Reader): void {
  const isShape =
    node.listAt("superclasses").some(({ text }) => /^(\w+\.)?Protocol\b/.test(text)) || undefined;
  const declaration = r.declare(node.at("name"), "class", { node, scope: r.bodyScope, isShape });
  const outer = r.scope;
  r.inside(
    declaration,
    () => {
      readTypeParameters(node, r);
      const readBases = () => node.listAt("superclasses").map((base) => annotated(base, r));
      declaration.bases = declaration.typeParameters ? readBases() : r.inScope(outer, readBases);
      declaration.variables = node.listAt("superclasses").flatMap((base) => {
        const args = base.type === "subscript" ? base.children.slice(1) : [];
        return args.filter(({ type }) => type === "identifier").map((arg) => r.implied(arg.text));
      });
      r.inBody(r.membersOf(declaration), () => r.read(node.at("body")));
    },
    outerScopeOf(r),
  );
}

function readAssignment(node: Syntax, r: Reader): TermId {
  const [left, right, type] = [node.at("left"), node.at("right"), node.at("type")];
  const isSymbol = left?.type === "identifier" && !r.isInFunction;
  if (isSymbol && readTypeDefinition(node, left, r)) return NONE;
  const read = () => ({ written: annotated(type, r), given: r.read(right) });
  const isNew = isSymbol && r.visible(left.text)?.scope !== r.bodyScope;
  // It is declared first so that it holds what it is made of.
  if (isNew) assign(left, r, NONE, { node });
  const holder = isNew ? r.visible(left.text) : undefined;
  const { written, given } = holder ? r.holding(holder, read) : read();
  const value = r.either(written, given);
  const isTyped = (written !== NONE && (!r.isInFunction || left?.type === "attribute")) || undefined;
  if (holder) Object.assign(holder, { value, isTyped });
  else assign(left, r, value, { node, isTyped });
  // A class's body runs from the top, so in `date: date = date()` only the first is the field.
  if (holder?.kind === "field") holder.from = right ? r.terms.length : NEVER;
  return given;
}

/** `T = TypeVar("T")` and `Name = Optional[Other]`. */
function readTypeDefinition(node: Syntax, name: Syntax, r: Reader): boolean {
  const right = node.at("right");
  if (right?.type === "call" && /(^|\.)TypeVar$/.test(right.at("function")?.text ?? "")) {
    const variable = r.declare(name, "variable", { node });
    const bounds = right.listAt("arguments").slice(1);
    r.read(right.at("function"));
    variable.bases = r.holding(variable, () =>
      bounds.map((bound) => annotated(bound.at("value") ?? bound, r)),
    );
    variable.isTypeVariable = true;
    return true;
  }
  const isForm = right?.type === "subscript" && TYPE_FORM.test(right.first?.text ?? "");
  if (!isForm && !node.at("type")?.text.endsWith("TypeAlias")) return false;
  const alias = r.declare(name, "type", { node, scope: r.bodyScope });
  alias.value = r.holding(alias, () => annotated(right, r));
  return true;
}

function readImportFrom(node: Syntax, r: Reader): void {
  const module = r.module(node.at("module_name")?.text.replace(/\s/g, "") ?? "");
  if (node.ofType("wildcard_import")) r.wildcard(module, r.bodyScope);
  for (const item of node.allAt("name")) {
    const name = (item.at("name") ?? item).first;
    if (name) r.alias(item.at("alias") ?? name, r.member(module, name, ANY, "import"), r.bodyScope);
  }
}

function readPattern(node: Syntax, r: Reader, subject: TermId): void {
  const [first, ...rest] = node.children;
  if (node.type === "dotted_name" && first) {
    if (rest.length === 0) assign(first, r, subject);
    else rest.reduce((of, name) => r.member(of, name), r.name(first));
  } else if (node.type === "class_pattern" && first?.first) {
    const type = first.children.slice(1).reduce((of, name) => r.member(of, name), r.name(first.first));
    for (const inner of rest)
      readPattern(inner, r, inner.first?.type === "keyword_pattern" ? r.instance(type) : NONE);
  } else if (node.type === "keyword_pattern") {
    const field = r.member(subject, first);
    for (const inner of rest) readPattern(inner, r, field);
  } else if (node.type === "identifier") assign(node, r, NONE);
  else
    for (const child of node.children) readPattern(child, r, node.type === "case_pattern" ? subject : NONE);
}

/** After `assert isinstance(x, T)`, or `if not isinstance(x, T): return`, x is a T. */
function guardOf(statement: Syntax): Syntax | undefined {
  if (statement.type === "assert_statement") return statement.first;
  const condition = statement.type === "if_statement" ? statement.at("condition") : undefined;
  const leaves = /^(return|raise|continue|break)_/.test(statement.at("consequence")?.last?.type ?? "");
  return condition?.type === "not_operator" && leaves ? condition.first : undefined;
}

export const STATEMENTS: Rules = {
  block(node, r) {
    r.inScope(r.scope, () => {
      for (const statement of node.children) {
        r.read(statement);
        const tests = instanceTestsIn(guardOf(statement));
        if (tests.length > 0) r.scope = r.newScope();
        narrowBy(tests, r);
      }
    });
  },

  function_definition: (node, r) => readFunction(node, r, []),
  class_definition: readClass,
  decorated_definition(node, r) {
    const decorators = node.allOfType("decorator").flatMap(({ first }) => first ?? []);
    for (const decorator of decorators) r.called(r.read(decorator));
    const definition = node.at("definition");
    const names = decorators.map(({ text }) => text);
    if (definition?.type === "function_definition") readFunction(definition, r, names);
    else r.read(definition);
  },

  import_statement(node, r) {
    for (const item of node.children) {
      const path = item.at("name") ?? item;
      const module = r.module(path.text);
      const alias = item.at("alias");
      if (alias) r.alias(alias, module, r.bodyScope);
      else if (path.first) r.alias(path.first, r.module(path.first.text), r.bodyScope);
    }
  },
  import_from_statement: readImportFrom,
  future_import_statement() {},

  ...each("global_statement nonlocal_statement", (node, r) => {
    const outer = node.type === "global_statement" ? 0 : (r.scopes[r.bodyScope]?.parent ?? 0);
    for (const name of node.children) {
      const outside = r.inScope(outer, () => r.name(name));
      r.alias(name, outside, r.bodyScope);
    }
  }),

  assignment: readAssignment,
  type_alias_statement(node, r) {
    const left = node.at("left")?.first;
    const alias = r.declare(left?.first ?? left, "type", { node, scope: r.bodyScope });
    alias.value = r.holding(alias, () => annotated(node.at("right"), r));
  },

  for_statement(node, r) {
    const source = r.read(node.at("right"));
    assign(node.at("left"), r, elementOf(source, r));
    r.readAll(node.children.slice(2));
  },

  with_item(node, r) {
    const item = node.first?.type === "as_pattern" ? node.first : node;
    const value = r.read(item.first);
    const entered = r.unwrapped(
      r.either(r.resultOf(value, "__enter__"), r.resultOf(value, "__aenter__")),
      "__awaited__",
    );
    assign(item.at("alias"), r, r.either(entered, value));
  },

  as_pattern(node, r) {
    const types = node.first?.type === "tuple" ? node.first.children : node.children.slice(0, 1);
    assign(node.at("alias"), r, r.union(types.map((type) => r.instance(r.read(type)))));
  },

  ...each("if_statement elif_clause while_statement", (node, r) => {
    const [condition, body, ...rest] = node.children;
    r.read(condition);
    assuming(condition, r, () => r.read(body));
    r.readAll(rest);
  }),

  case_pattern: (node, r) => readPattern(node, r, NONE),
  return_statement: (node, r) => r.returns(node.first),
};

import { ANY, type Declaration, NONE, type TermId, TYPE, VALUE } from "../../facts/facts.ts";
import { each, type Reader, type Rules } from "../../facts/reader.ts";
import type { Syntax } from "../../syntax/syntax.ts";
import { functionIn, readFunction, readTypeParameters } from "./functions.ts";
import { readClassMembers, readMembers } from "./members.ts";
import { bind } from "./patterns.ts";
import { ELEMENT } from "./prelude.ts";

export function readClass(node: Syntax, r: Reader, declaration: Declaration): TermId {
  r.readAll(node.allAt("decorator"));
  return r.inside(declaration, () => {
    const ownName = node.type === "class" ? node.at("name") : undefined;
    if (ownName) r.alias(ownName, r.declared(declaration));
    readTypeParameters(node, r);
    declaration.bases = (node.ofType("class_heritage")?.children ?? []).flatMap((clause) => {
      if (clause.type !== "extends_clause") return r.readAll(clause.children);
      return r.instance(r.read(clause.at("value")), r.readAll(clause.listAt("type_arguments")));
    });
    readClassMembers(node.listAt("body"), r, declaration);
  });
}

/** `require("x")`, `require("x").y` and `await import("x")` are imports. */
export function isImport(node: Syntax | undefined): boolean {
  if (node?.type === "await_expression") return isImport(node.first);
  if (node?.type === "member_expression") return isImport(node.at("object"));
  return node?.type === "call_expression" && /^(require|import)$/.test(node.at("function")?.text ?? "");
}

function readVariable(node: Syntax, r: Reader, statement: Syntax): void {
  const name = node.at("name");
  const initial = node.at("value");
  const scope = statement.type === "variable_declaration" ? r.bodyScope : r.scope;
  const details = { scope, node, head: statement.first === node ? statement : node, spaces: VALUE };
  if (isImport(initial)) {
    r.read(node.at("type"));
    bind(name, r, r.read(initial), { kind: "alias", scope });
    return;
  }
  const kind = r.isInFunction ? "local" : "variable";
  if (name?.type !== "identifier") {
    const written = r.read(node.at("type"));
    bind(name, r, r.either(written, r.read(initial, written)), { kind, scope });
    return;
  }
  const callable = functionIn(initial);
  if (initial?.type === "class") {
    r.read(node.at("type"));
    readClass(initial, r, r.declare(name, "class", { ...details, spaces: ANY }));
  } else if (callable) {
    const declaration = r.declare(name, "function", details);
    const written = r.holding(declaration, () => r.read(node.at("type")));
    readFunction(callable, r, declaration, written);
  } else {
    const variable = r.declare(name, kind, kind === "local" ? { scope, spaces: VALUE } : details);
    r.holding(variable, () => {
      const written = r.read(node.at("type"));
      const value = r.read(initial, written);
      variable.value = node.at("type") ? written : value;
      variable.isTyped = node.at("type") !== undefined || undefined;
    });
  }
}

function readNamespace(node: Syntax, r: Reader, names: readonly Syntax[]): void {
  const [name, ...inner] = names;
  if (!name) {
    r.readAll(node.listAt("body"));
    return;
  }
  const namespace = r.declare(name, "namespace", { node });
  r.inside(namespace, () => {
    r.holdsMembers(namespace);
    // Another block of the same namespace may hold more.
    r.wildcard(r.inScope(namespace.scope, () => r.implied(name.text, TYPE)));
    readNamespace(node, r, inner);
  });
}

function partsOf(name: Syntax | undefined): Syntax[] {
  if (!name) return [];
  return name.children.length > 0 ? name.children.flatMap(partsOf) : [name];
}

export const DECLARATIONS: Rules = {
  ...each("lexical_declaration variable_declaration", (node, r) => {
    for (const declarator of node.children) readVariable(declarator, r, node);
  }),
  ...each("function_declaration generator_function_declaration function_signature", (node, r) => {
    readFunction(node, r, r.declare(node.at("name"), "function", { node, spaces: VALUE }));
  }),
  ...each("class_declaration abstract_class_declaration", (node, r) => {
    readClass(node, r, r.declare(node.at("name"), "class", { node }));
  }),
  class: (node, r) => readClass(node, r, r.declare(node.at("name"), "class", { node, scope: r.newScope() })),

  interface_declaration(node, r) {
    const declaration = r.declare(node.at("name"), "interface", { node, spaces: TYPE, isShape: true });
    r.inside(declaration, () => {
      readTypeParameters(node, r);
      declaration.bases = r.readAll(node.ofType("extends_type_clause")?.children ?? []);
      readMembers(node.listAt("body"), r, declaration);
    });
  },

  type_alias_declaration(node, r) {
    const declaration = r.declare(node.at("name"), "type", { node, spaces: TYPE });
    r.inside(declaration, () => {
      readTypeParameters(node, r);
      declaration.value = r.read(node.at("value"));
    });
  },

  enum_declaration(node, r) {
    const declaration = r.declare(node.at("name"), "enum", { node });
    r.inside(declaration, () => {
      r.holdsMembers(declaration);
      for (const member of node.listAt("body")) {
        r.declare(member.at("name") ?? member, "field", { node: member, isStatic: true, value: r.self() });
        r.read(member.at("value"));
      }
    });
  },

  ...each("internal_module module", (node, r) => {
    const name = node.at("name");
    if (name?.type === "string") r.block(() => r.readAll(node.listAt("body")));
    else readNamespace(node, r, partsOf(name));
  }),

  ambient_declaration(node, r) {
    const before = r.declarations.length;
    r.readAll(node.children);
    if (!node.has("global") && node.first?.at("name")?.type !== "string") return;
    for (const declaration of r.declarations.slice(before)) declaration.isAmbient = true;
  },

  ...each("statement_block for_statement switch_body", (node, r) => {
    r.block(() => r.readAll(node.children));
  }),

  for_in_statement(node, r) {
    const source = r.read(node.at("right"));
    r.block(() => {
      const isDeclared = ["const", "let", "var"].some((word) => node.has(word));
      const value = node.has("of") ? r.part(source, ELEMENT) : NONE;
      if (isDeclared) bind(node.at("left"), r, value, { kind: "local", scope: r.scope });
      else r.read(node.at("left"));
      r.read(node.at("body"));
    });
  },

  catch_clause(node, r) {
    r.block(() => {
      bind(node.at("parameter"), r, r.read(node.at("type")), { kind: "local", scope: r.scope });
      r.read(node.at("body"));
    });
  },

  return_statement: (node, r) => r.returns(node.first),
};

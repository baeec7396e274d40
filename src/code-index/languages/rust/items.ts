import {
  ANY,
  ANY_TYPE,
  type Declaration,
  FIELD,
  MACRO,
  type TermId,
  TYPE,
  VALUE,
} from "../../facts/facts.ts";
import { each, type Reader, type Rules } from "../../facts/reader.ts";
import type { Details } from "../../facts/scopes.ts";
import type { Syntax } from "../../syntax/syntax.ts";
import { readPath } from "./paths.ts";
import { bind } from "./patterns.ts";
import { DERIVED } from "./prelude.ts";
import { readGenerics } from "./types.ts";

/** The specifier of every file of the crate, in which macros are found. */
export const WHOLE_CRATE = "crate::**";

/** Where an item is bound: among the members of an `impl` or a trait, or else in the scope that it stands in. */
function placeOf(node: Syntax, r: Reader, spaces: number): Details & { isMember: boolean } {
  const owner = r.enclosing();
  const isMember = owner?.kind === "extension" || owner?.kind === "trait";
  return { node, spaces, scope: isMember ? r.membersOf(owner) : r.scope, isMember };
}

/** The text inside each `#[…]` before an item. */
function attributesOf(item: Syntax): string[] {
  const attributes: string[] = [];
  for (let at = item.previous; at?.type === "attribute_item"; at = at.previous)
    attributes.push(at.first?.text ?? "");
  return attributes;
}

function readFunction(node: Syntax, r: Reader): void {
  const attributes = attributesOf(node);
  const isTest = attributes.some((each) => /^(\w+::)*test\b/.test(each));
  const isMacro = attributes.some((each) => each.startsWith("proc_macro"));
  const { isMember, ...details } = placeOf(node, r, isMacro ? VALUE | MACRO : VALUE);
  const declaration = r.declare(node.at("name"), isMember ? "method" : "function", {
    ...details,
    isTest: isTest || undefined,
  });
  r.inside(declaration, () => {
    readGenerics(node, r);
    for (const parameter of node.listAt("parameters")) {
      const isReceiver = parameter.type === "self_parameter" || parameter.at("pattern")?.type === "self";
      const type = r.read(parameter.at("type"));
      if (isReceiver) r.shadow("self", r.self());
      else if (parameter.type === "parameter") {
        r.parameter(undefined, type);
        bind(parameter.at("pattern"), r, type);
      }
    }
    declaration.returns = r.read(node.at("return_type"));
    r.read(node.at("body"), declaration.returns);
  });
}

/** The fields of a struct or a variant. Those in parentheses are also what it is called with. */
function readFields(body: Syntax | undefined, r: Reader, owner: Declaration): void {
  const scope = r.membersOf(owner);
  for (const [index, type] of body?.allAt("type").entries() ?? []) {
    const { id } = r.declare(String(index), "local", { scope, spaces: FIELD, value: r.read(type) });
    owner.parameters = [...(owner.parameters ?? []), id];
  }
  for (const node of body?.allOfType("field_declaration") ?? []) {
    const field = r.declare(node.at("name"), "field", { node, scope, spaces: FIELD });
    field.value = r.holding(field, () => r.read(node.at("type")));
  }
}

function readEnum(node: Syntax, r: Reader): void {
  const declaration = r.declare(node.at("name"), "enum", { node, spaces: TYPE, bases: [r.builtin(DERIVED)] });
  r.inside(declaration, () => {
    readGenerics(node, r);
    const { typeParameters = [] } = declaration;
    const args = typeParameters.map((id) => r.instance(r.add({ op: "declared", declaration: id })));
    const returns = r.instance(r.declared(declaration), args);
    for (const each of node.at("body")?.allOfType("enum_variant") ?? []) {
      const details = { node: each, scope: r.membersOf(declaration), spaces: VALUE | TYPE };
      const variant = r.declare(each.at("name"), "field", details);
      r.read(each.at("value"));
      const body = each.at("body");
      // One with fields is called like a function, and gives a value of the enum.
      Object.assign(variant, body ? { returns, typeParameters } : { value: returns });
      if (body) r.holding(variant, () => readFields(body, r, variant));
    }
  });
}

/** The name in a type such as `&'a path::List<T>`. */
function nameIn(type: Syntax | undefined): string {
  const inner = type?.at("type") ?? type?.at("name") ?? type?.at("trait");
  return inner ? nameIn(inner) : (type?.text ?? "");
}

function readImpl(node: Syntax, r: Reader): void {
  const name = nameIn(node.at("type"));
  const isBlanket = node.listAt("type_parameters").some((parameter) => parameter.at("name")?.text === name);
  const extension = r.declare(isBlanket ? ANY_TYPE : name, "extension");
  r.inside(extension, () => {
    readGenerics(node, r);
    extension.value = r.read(node.at("type"));

    r.membersOf(extension);
    const trait = r.read(node.at("trait"));
    r.read(node.at("body"));
    if (!node.at("trait")) return;
    extension.bases = [trait];
    // The prelude's iterators take their item as an argument.
    const item = r.inScope(r.membersOf(extension), () => r.visible("Item"));
    if (
      item?.scope === extension.members &&
      item?.value !== undefined &&
      /Iterator$/.test(nameIn(node.at("trait")))
    )
      r.withArguments(trait, [item.value]);
  });
}

function readModule(node: Syntax, r: Reader): void {
  const name = node.at("name");
  const module = r.declare(name, "namespace", { node, spaces: TYPE });
  if (node.at("body")) {
    const read = () => {
      r.holdsMembers(module);
      r.read(node.at("body"));
    };
    r.inside(module, read, 0);
    return;
  }
  const [path] = attributesOf(node).flatMap((each) => /^path\s*=\s*"([^"]+)"/.exec(each)?.[1] ?? []);
  const inline = r.allEnclosing().flatMap((each) => (each.kind === "namespace" ? each.name : []));
  module.value = r.module(path ? `./${path}` : ["self", ...inline, name?.text].join("::"));
}

function readUse(node: Syntax | undefined, r: Reader, prefix: TermId | undefined, prefixName = ""): void {
  if (!node) return;
  const resolve = (path: Syntax | undefined, spaces: number): TermId => {
    if (prefix === undefined) return readPath(path, r, spaces, "import");
    if (!path || path.type === "self") return prefix;
    if (path.type !== "scoped_identifier") return r.member(prefix, path, spaces, "import");
    return r.member(resolve(path.at("path"), TYPE), path.at("name"), spaces, "import");
  };
  const lastOf = (path: Syntax | undefined) => (path?.at("name") ?? path)?.text ?? "";
  const path = node.at("path");
  switch (node.type) {
    case "use_list":
      for (const item of node.children) readUse(item, r, prefix, prefixName);
      break;
    case "scoped_use_list":
      readUse(node.at("list"), r, path ? resolve(path, TYPE) : prefix, lastOf(path));
      break;
    case "use_wildcard":
      r.wildcard(resolve(node.first, TYPE));
      break;
    case "use_as_clause":
      r.alias(lastOf(node.at("alias")), resolve(path, ANY));
      break;
    default:
      r.alias(node.type === "self" ? prefixName : lastOf(node), resolve(node, ANY));
  }
}

export const ITEMS: Rules = {
  file(node, r) {
    // An inline module sees nothing of the file around it but the crate's macros.
    r.wildcard(r.module(WHOLE_CRATE));
    r.exports = r.newScope();
    r.inScope(r.exports, () => r.readAll(node.children));
    r.wildcard(r.module(WHOLE_CRATE), r.exports);
  },
  ...each("inner_attribute_item visibility_modifier label", () => {}),
  attribute(node, r) {
    r.called(readPath(node.first, r, MACRO));
  },
  use_declaration: (node, r) => readUse(node.at("argument"), r, undefined),
  extern_crate_declaration(node, r) {
    const alias = node.at("alias");
    if (alias) r.alias(alias, readPath(node.at("name"), r, TYPE));
  },
  mod_item: readModule,
  impl_item: readImpl,
  enum_item: readEnum,
  ...each("function_item function_signature_item", readFunction),

  ...each("struct_item union_item", (node, r) => {
    const hasNamedFields = node.at("body")?.type === "field_declaration_list";
    const spaces = hasNamedFields ? TYPE : TYPE | VALUE;
    const declaration = r.declare(node.at("name"), "struct", { node, spaces, bases: [r.builtin(DERIVED)] });
    r.inside(declaration, () => {
      readGenerics(node, r);
      readFields(node.at("body"), r, declaration);
    });
  }),

  trait_item(node, r) {
    const declaration = r.declare(node.at("name"), "trait", { node, spaces: TYPE });
    r.inside(declaration, () => {
      readGenerics(node, r);
      r.membersOf(declaration);
      declaration.bases = r.readAll(node.listAt("bounds"));
      r.read(node.at("body"));
    });
  },

  ...each("type_item associated_type", (node, r) => {
    const { isMember: _, ...details } = placeOf(node, r, TYPE);
    const declaration = r.declare(node.at("name"), "type", details);
    r.inside(declaration, () => {
      readGenerics(node, r);
      declaration.value = r.union([r.read(node.at("type")), ...r.readAll(node.listAt("bounds"))]);
    });
  }),

  ...each("const_item static_item", (node, r) => {
    const { isMember: _, ...details } = placeOf(node, r, VALUE);
    const constant = r.declare(node.at("name"), "variable", details);
    r.holding(constant, () => {
      constant.value = r.read(node.at("type"));
      r.read(node.at("value"), constant.value);
    });
  }),

  macro_definition(node, r) {
    const macro = r.declare(node.at("name"), "macro", { node, spaces: MACRO, scope: r.exports });
    r.inside(macro, () => r.readAll(node.children.flatMap((rule) => rule.at("right") ?? [])));
  },
};

import { type Declaration, NONE, type TermId, VALUE } from "../../facts/facts.ts";
import type { Reader } from "../../facts/reader.ts";
import type { Details } from "../../facts/scopes.ts";
import type { Syntax } from "../../syntax/syntax.ts";
import { functionIn, readFunction } from "./functions.ts";
import { INDEXED } from "./prelude.ts";

export const CALL_SIGNATURE = "__call";

/** What the members of one type or object share. */
interface Whole {
  owner: Declaration;
  /** The type whose members an object's fill. */
  expected: TermId;
  /** What `this` is in a method. */
  self: TermId;
}

export function readClassMembers(members: readonly Syntax[], r: Reader, owner: Declaration): void {
  const instance = r.self();
  r.membersOf(owner);
  for (const node of members) {
    const self = node.has("static") ? r.typeOf(instance) : instance;
    r.receiving(self, () => readMember(node, r, { owner, expected: NONE, self }));
  }
}

/** Reads the members of an interface, an object type or an object, and gives a value that has them. */
export function readMembers(
  members: readonly Syntax[],
  r: Reader,
  owner: Declaration,
  expected = NONE,
): TermId {
  const self = r.instance(r.declared(owner));
  r.membersOf(owner);
  for (const node of members) readMember(node, r, { owner, expected, self });
  return self;
}

function readMember(node: Syntax, r: Reader, whole: Whole): void {
  const { owner, expected } = whole;
  const scope = r.membersOf(owner);
  const isStatic = node.has("static") || undefined;
  const isPrivate = node.ofType("accessibility_modifier")?.text === "private" || undefined;
  const details: Details = {
    node,
    scope,
    spaces: VALUE,
    isStatic,
    isPrivate,
    isOptional: node.has("?") || undefined,
  };
  switch (node.type) {
    case "method_definition":
    case "method_signature":
    case "abstract_method_signature":
      readMethod(node, r, details, whole);
      break;
    case "public_field_definition":
    case "property_signature":
    case "pair":
      readProperty(node, r, details, whole);
      break;
    case "shorthand_property_identifier":
      fills(node, r, expected);
      r.declare(node, "field", { ...details, value: r.name(node) });
      break;
    case "spread_element":
      owner.bases ??= [];
      owner.bases.push(r.read(node.first));
      break;
    case "call_signature":
      readFunction(node, r, r.declare(CALL_SIGNATURE, "method", { scope }));
      break;
    case "construct_signature":
      readFunction(node, r, r.declare("", "constructor", { scope }));
      break;
    case "index_signature":
      r.block(() => {
        const key = node.ofType("mapped_type_clause");
        if (key) r.declare(key.at("name"), "type parameter");
        r.readAll(key?.children.slice(1) ?? node.allAt("index_type"));
        r.declare(INDEXED, "local", { scope, value: r.read(node.at("type")) });
      });
      break;
    default:
      r.read(node);
  }
}

/** A key of an object is a use of the property that it fills. */
function fills(key: Syntax | undefined, r: Reader, expected: TermId): TermId {
  if (expected === NONE) return NONE;
  return r.either(r.member(expected, key), r.part(expected, INDEXED));
}

function nameOf(node: Syntax, r: Reader): Syntax | undefined {
  const name = node.at("name") ?? node.at("key");
  if (name?.type !== "computed_property_name") return name?.type === "string" ? name.first : name;
  r.read(name);
  return undefined;
}

function readMethod(node: Syntax, r: Reader, details: Details, { expected, self }: Whole): void {
  const name = nameOf(node, r);
  const isAccessor = node.has("get") || node.has("set");
  const kind = isAccessor ? "property" : "method";
  const method = r.declare(name, name?.text === "constructor" ? "constructor" : kind, details);
  readFunction(node, r, method, name ? r.part(expected, name.text, VALUE) : NONE, self);
  if (node.has("get")) method.value = method.returns ?? NONE;
  if (node.has("set")) method.value = NONE;
}

function readProperty(node: Syntax, r: Reader, details: Details, { expected, self }: Whole): void {
  r.readAll(node.allAt("decorator"));
  const name = nameOf(node, r);
  const callable = functionIn(node.at("value"));
  const callableKind = node.type === "pair" ? "function" : "method";
  const property = r.declare(name, callable ? callableKind : "field", details);
  const isWord = name?.type !== "string_fragment";
  const filled =
    callable || !isWord
      ? r.either(r.part(expected, name?.text ?? ""), r.part(expected, INDEXED))
      : fills(name, r, expected);
  const written = r.holding(property, () => r.read(node.at("type")));
  const wanted = written === NONE ? filled : written;
  if (callable) {
    readFunction(callable, r, property, wanted, self);
    return;
  }
  const read = () => r.read(node.at("value"), wanted);
  // What an object is made of belongs to the code that makes it.
  const initial = node.type === "pair" ? read() : r.holding(property, read);
  property.value = written === NONE ? initial : written;
  property.isTyped = written !== NONE || undefined;
}

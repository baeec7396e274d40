// What can be known of an expression without data: the names that it reads, and what is certain to fail.
import { suggest } from "../../base/wording.ts";
import { Failure } from "./failure.ts";
import { FUNCTIONS, isOperator, misfit } from "./functions/all.ts";
import { fits } from "./functions/overload.ts";
import { Meter } from "./meter.ts";
import { type Loop, MACROS, type Node, parse, type Select } from "./syntax.ts";
import { type Kind, kindOf, TYPES } from "./values.ts";
import { aKind, clip } from "./wording.ts";

export interface Reference {
  name: string;
  path: string[];
}

export interface Expression {
  source: string;
  /** Missing if there is a problem. */
  tree: Node | undefined;
  problems: string[];
  references: Reference[];
  /** Those that are written out. They are costly to compile, so that is left to whoever has a meter. */
  patterns: string[];
}

type Known = Kind | "any";

/** Functions that read text, and so can be tried on a literal. */
const READERS = ["int", "double", "bool", "timestamp", "duration", "fromJson"];

export function check(source: string, as: "value" | "condition"): Expression {
  const checker = new Checker();
  const tree = checker.attempt(() => parse(source));
  if (tree && as === "condition") checker.requireBool(tree, "A condition");
  else if (tree && checker.kindOf(tree) === "type")
    checker.problems.push("JSON cannot hold a type. Use string().");
  const { problems, references, patterns } = checker;
  return { source, tree: problems.length === 0 ? tree : undefined, problems, references, patterns };
}

class Checker {
  readonly problems: string[] = [];
  readonly references: Reference[] = [];
  readonly patterns: string[] = [];
  readonly #variables: string[] = [];
  readonly #meter = new Meter();

  attempt<T>(work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.problems.push(error.reason());
      return undefined;
    }
  }

  requireBool(node: Node, user: string): Known {
    const kind = this.kindOf(node);
    if (kind !== "bool" && kind !== "any")
      this.problems.push(`${user} needs true or false, not ${aKind(kind)}.`);
    return "bool";
  }

  /** `path` is the fields that are read from the node's value. */
  kindOf(node: Node, path: string[] = []): Known {
    switch (node.op) {
      case "literal":
        return kindOf(node.value);
      case "name":
        if (this.#variables.includes(node.name)) return "any";
        if (TYPES.has(node.name)) return "type";
        this.references.push({ name: node.name, path });
        return "any";
      case "select":
        return this.#select(node, path);
      case "list":
      case "map":
        for (const inner of node.op === "list" ? node.items : node.entries.flat()) this.kindOf(inner);
        return node.op;
      case "call":
        return this.#call(node.name, node.args);
      case "&&":
      case "||":
        for (const term of node.terms) this.requireBool(term, node.op);
        return "bool";
      case "?:":
        this.requireBool(node.test, "?");
        return shared([this.kindOf(node.ifTrue), this.kindOf(node.ifFalse)]);
      case "has":
        this.kindOf(node.field);
        return "bool";
      case "default":
        return shared([this.kindOf(node.value), this.kindOf(node.fallback)]);
      default:
        return this.#loop(node);
    }
  }

  #select({ from, key }: Select, path: string[]): Known {
    const kind = this.kindOf(from, key.op === "literal" ? [String(key.value), ...path] : []);
    const keyKind = this.kindOf(key);
    if (kind === "list" && !["int", "double", "any"].includes(keyKind)) {
      this.problems.push(`A list has no fields, and its index is an int, not ${aKind(keyKind)}.`);
    } else if (!isContainer(kind)) this.problems.push(`Only a map or a list has parts, not ${aKind(kind)}.`);
    return "any";
  }

  #loop(node: Loop): Known {
    const kind = this.kindOf(node.over);
    if (!isContainer(kind)) this.problems.push(`A loop needs a list or a map, not ${aKind(kind)}.`);
    this.#variables.push(node.variable);
    if (node.test) this.requireBool(node.test, "A loop's test");
    if (node.op === "collect") this.kindOf(node.body);
    this.#variables.pop();
    return node.op === "collect" ? "list" : "bool";
  }

  #call(name: string, args: Node[]): Known {
    const kinds = args.map((arg) => this.kindOf(arg));
    const forms = FUNCTIONS.get(name)?.filter((form) => fits(form, kinds));
    if (!forms) this.problems.push(`There is no function ${clip(name)}. ${suggestFunction(name)}`);
    else if (forms.length === 0) this.problems.push(misfit(name, kinds, kinds.map(aKind)));
    else if ((name === "==" || name === "!=") && areUnlike(kinds)) {
      this.problems.push(`${name} compares ${kinds.map(aKind).join(" and ")}, which are never equal.`);
    } else {
      const last = args.at(-1);
      const text = last?.op === "literal" && typeof last.value === "string" ? last.value : undefined;
      if (text !== undefined && name === "matches") this.patterns.push(text);
      if (text !== undefined && READERS.includes(name))
        this.attempt(() => forms[0]?.run([text], this.#meter));
    }
    return shared(forms?.map((form) => form.result) ?? []);
  }
}

function shared([first = "any", ...rest]: Known[]): Known {
  return rest.every((kind) => kind === first) ? first : "any";
}

function isContainer(kind: Known): boolean {
  return kind === "list" || kind === "map" || kind === "any";
}

function areUnlike(kinds: Known[]): boolean {
  const [left, right] = kinds.map((kind) => (kind === "double" ? "int" : kind));
  return left !== right && !kinds.includes("any") && !kinds.includes("null");
}

/** What other languages call them. */
const OTHER_NAMES = new Map(
  Object.entries({
    len: "size",
    length: "size",
    count: "size",
    str: "string",
    tostring: "string",
    float: "double",
    includes: "contains",
    lower: "lowerAscii",
    tolowercase: "lowerAscii",
    upper: "upperAscii",
    touppercase: "upperAscii",
    any: "exists",
    some: "exists",
    every: "all",
    coalesce: "default",
    orvalue: "default",
  }),
);

function suggestFunction(typed: string): string {
  if (typed === "now") return "An expression cannot read the clock. Take the time from an input or a step.";
  const names = [...FUNCTIONS.keys(), ...MACROS].filter((name) => !isOperator(name));
  const lower = clip(typed).toLowerCase();
  const meant = OTHER_NAMES.get(lower) ?? names.find((name) => name.toLowerCase() === lower);
  if (meant) return `Did you mean "${meant}"?`;
  const suggestion = suggest(lower, names);
  return suggestion.startsWith("Did") ? suggestion : "See docs/expressions.md for those that there are.";
}

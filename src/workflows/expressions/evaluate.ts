import { Failure, Overrun } from "./failure.ts";
import { FUNCTIONS, misfit } from "./functions/all.ts";
import { keyText } from "./functions/collections.ts";
import { fits } from "./functions/overload.ts";
import { COST, type Meter } from "./meter.ts";
import { absence, partOf } from "./parts.ts";
import type { Scope } from "./scope.ts";
import type { Loop, Node } from "./syntax.ts";
import { Dict, kindOf, List, TYPES, type Value } from "./values.ts";
import { clip, describe, preview, suggestKey } from "./wording.ts";

export class Evaluator {
  readonly #names: Dict;
  readonly #variables: Array<{ name: string; value: Value }> = [];

  constructor(
    readonly scope: Scope,
    readonly meter: Meter,
  ) {
    this.#names = new Dict(scope, "json");
  }

  evaluate(node: Node): Value {
    this.meter.spend(1);
    switch (node.op) {
      case "literal":
        return node.value;
      case "name": {
        const value = this.#named(node.name);
        if (value !== undefined) return value;
        throw new Failure(() => `There is no ${clip(node.name)} here. ${suggestKey(node.name, this.#names)}`);
      }
      case "select": {
        const from = this.evaluate(node.from);
        const key = this.evaluate(node.key);
        const part = partOf(from, key, node, this.meter);
        if (part !== undefined) return part;
        throw new Failure(() => absence(from, key, node));
      }
      case "list":
        this.meter.spend(COST.container);
        return new List(node.items.map((item) => this.evaluate(item)));
      case "map":
        return this.#dict(node.entries);
      case "call":
        return this.#call(node.name, node.args);
      case "&&":
      case "||":
        return this.#decide(node.op === "||", 2, (index) => this.boolOf(node.terms[index] as Node, node.op));
      case "?:":
        return this.evaluate(this.boolOf(node.test, "?") ? node.ifTrue : node.ifFalse);
      case "has":
        return this.#ifPresent(node.field) !== undefined;
      case "default":
        return this.#ifPresent(node.value) ?? this.evaluate(node.fallback);
      default:
        return this.#loop(node);
    }
  }

  boolOf(node: Node, user: string): boolean {
    const value = this.evaluate(node);
    if (typeof value === "boolean") return value;
    const hint = user === "||" ? " For a fallback, write default(a.b, fallback)." : "";
    throw new Failure(() => `${user} needs true or false, not ${describe(value)}.${hint}`);
  }

  #named(name: string): Value | undefined {
    for (let index = this.#variables.length - 1; index >= 0; index--) {
      const variable = this.#variables[index];
      if (variable?.name === name) return variable.value;
      this.meter.spend(1 / 4);
    }
    if (name === "steps" && this.scope.steps) return new Dict(this.scope.steps, "growing");
    return TYPES.get(name) ?? this.#names.get(name);
  }

  /** Any link of a path may be missing or null. Other failures stay failures. */
  #ifPresent(node: Node): Value | undefined {
    this.meter.spend(1);
    if (node.op === "name") return this.#named(node.name);
    if (node.op !== "select") return this.evaluate(node);
    return partOf(this.#ifPresent(node.from) ?? null, this.evaluate(node.key), node, this.meter);
  }

  #dict(entries: Array<[Node, Node]>): Dict {
    this.meter.spend(COST.container);
    const values: Record<string, Value> = Object.create(null);
    for (const [keyNode, valueNode] of entries) {
      const key = keyText(this.evaluate(keyNode), this.meter);
      if (key in values) throw new Failure(() => `A map has the key ${preview(key)} twice.`);
      this.meter.spendOnNewKey(key);
      values[key] = this.evaluate(valueNode);
    }
    return new Dict(values);
  }

  #call(name: string, nodes: Node[]): Value {
    this.meter.spend(1);
    const args = nodes.map((node) => this.evaluate(node));
    const kinds = args.map(kindOf);
    for (const form of FUNCTIONS.get(name) ?? []) if (fits(form, kinds)) return form.run(args, this.meter);
    throw new Failure(() => misfit(name, kinds, args.map(describe)));
  }

  /** As CEL has it, one term that is `decisive` settles the matter, even if another fails. */
  #decide(decisive: boolean, terms: number, term: (index: number) => boolean): boolean {
    let first: Failure | undefined;
    for (let index = 0; index < terms; index++) {
      try {
        if (term(index) === decisive) return decisive;
      } catch (error) {
        if (!(error instanceof Failure) || error instanceof Overrun) throw error;
        this.meter.spend(COST.caughtFailure);
        first ??= error;
      }
    }
    if (first) throw first;
    return !decisive;
  }

  #loop(node: Loop): Value {
    this.meter.spend(COST.container);
    const over = this.evaluate(node.over);
    const list = over instanceof Dict ? new List(this.meter.keysOf(over)) : over;
    if (!(list instanceof List))
      throw new Failure(() => `A loop needs a list or a map, not ${describe(over)}.`);
    const test = () => !node.test || this.boolOf(node.test, "A loop's test");
    const passes = (index: number) => this.#with(node.variable, list.at(index), test);
    if (node.op === "all" || node.op === "exists")
      return this.#decide(node.op === "exists", list.size, passes);

    const kept: Value[] = [];
    const keep = () => test() && kept.push(node.op === "collect" ? this.evaluate(node.body) : null);
    for (let index = 0; index < list.size; index++) this.#with(node.variable, list.at(index), keep);
    return node.op === "collect" ? new List(kept) : kept.length === 1;
  }

  #with<T>(name: string, value: Value, work: () => T): T {
    this.meter.spend(1);
    this.#variables.push({ name, value });
    try {
      return work();
    } catch (error) {
      if (error instanceof Failure && !(error instanceof Overrun)) {
        this.meter.spend(COST.caughtFailure);
        error.variables.unshift([name, value]);
      }
      throw error;
    } finally {
      this.#variables.pop();
    }
  }
}

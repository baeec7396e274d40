// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are workflow templates
import { readFileSync } from "node:fs";
import { evaluate as reference } from "@marcbachmann/cel-js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { analyse } from "../../src/workflows/expressions/analyse.ts";
import { FUNCTIONS, isOperator } from "../../src/workflows/expressions/functions/all.ts";
import { holds, render, renderText } from "../../src/workflows/expressions/render.ts";
import { ExpressionError } from "../../src/workflows/expressions/scope.ts";

const SEEDED = { seed: 7, numRuns: 500 };
const SCOPE = {
  item: 3,
  inputs: { price: 2.5, name: "Ada", none: null, list: [10, 20, 30], issues: [{ title: "a" }, { id: 2 }] },
  steps: { "a-b": { output: { stdout: '{"n": 1}\n' } }, skipped: { output: null } },
};

const wrap = (source) => `\${{ ${source} }}`;
const value = (source, scope = SCOPE) => render(wrap(source), scope);
const problems = (source) => analyse(wrap(source), "template").problems.join("\n");
const numbers = (length) => Array.from({ length }, (_, index) => index);

function failure(work) {
  try {
    work();
  } catch (error) {
    expect(error).toBeInstanceOf(ExpressionError);
    return error.message;
  }
  return "It did not fail.";
}

describe("templates", () => {
  test.each([
    ["${{ inputs.list }}", [10, 20, 30]],
    ["  ${{item}}\n", 3],
    ["${{ item }}${{ item }}", "33"],
    ["${{ inputs.name }}: ${{ inputs.issues }} ${{ null }}", 'Ada: [{"title":"a"},{"id":2}] null'],
    ["${{ {'a': {'b': 1}} }}", { a: { b: 1 } }],
    ["${{{'a':{'b':1}}}}", { a: { b: 1 } }],
    [String.raw`<${"$"}{{ '}}' + "\"}}" + '''it's }}''' + r'\d}}' }}>`, String.raw`<}}"}}it's }}\d}}>`],
    ["${{ r'it\\'s }}' }}", "it\\'s }}"],
    ["${{ '${{' }} item }}", "${{ item }}"],
    ["${{ item // it's three\n + 1 // so four }}", 4],
    ["$HOME ${x} {{ y }} }}", "$HOME ${x} {{ y }} }}"],
    [{ "${{ item }}": ["${{ item }}", 1, null, true] }, { "${{ item }}": [3, 1, null, true] }],
  ])("%j", (template, expected) => expect(render(template, SCOPE)).toEqual(expected));

  test("renderText always gives text, and keeps the space around an expression", () => {
    expect(renderText("${{ inputs.list }}\n", SCOPE)).toBe("[10,20,30]\n");
    expect(renderText("${{ timestamp(0) }}", SCOPE)).toBe("1970-01-01T00:00:00Z");
  });

  test("data is never rendered again", () => {
    const scope = { item: { text: "${{ secret }}" }, secret: "no" };
    const rendered = render(["${{ item }}", "> ${{ item.text }}", "${{ '$' }}{{ secret }}"], scope);
    expect(rendered).toEqual([scope.item, "> ${{ secret }}", "${{ secret }}"]);
  });

  test("a condition is bare or whole, and gives true or false", () => {
    const conditions = [true, "item > 2", " ${{ item > 3 }}\n", "inputs.name != '${{'"];
    expect(conditions.map((condition) => holds(condition, SCOPE))).toEqual([true, true, false, true]);
    expect(failure(() => holds("item", SCOPE))).toContain("needs true or false, not an int (3)");
    expect(failure(() => holds("${{ inputs.none }}", SCOPE))).toContain("not null");
    for (const text of ["${{ item }} > 2", "2 < ${{ item }}"]) {
      expect(failure(() => holds(text, SCOPE))).toContain("Put all of it inside one");
    }
  });

  test("names of JavaScript's prototypes are ordinary data", () => {
    const item = JSON.parse('{"__proto__": {"a": 1}, "constructor": 2, "kind": "list"}');
    expect(value("[item['__proto__'].a, item.constructor, size(item)]", { item })).toEqual([1, 2, 3]);
    expect(value("has(inputs.constructor) || 'toString' in inputs || has(inputs.__proto__)")).toBe(false);
    expect(JSON.stringify(value("{'__proto__': {'a': 1}}"))).toBe('{"__proto__":{"a":1}}');
    expect(JSON.stringify(render(item, SCOPE))).toBe(JSON.stringify(item));
    expect(failure(() => value("toString"))).toContain("There is no toString");
  });
});

describe("the language", () => {
  const page = readFileSync(new URL("../../docs/expressions.md", import.meta.url), "utf8");
  const examples = [...page.matchAll(/^\|.*\| `([^`]+)` \| `([^`]+)` \|$/gm)];

  test("each example of docs/expressions.md gives what it says, and each function is named there", () => {
    expect(examples.length).toBeGreaterThan(30);
    for (const [, source, result] of examples) {
      expect(value(source.replaceAll("\\|", "|")), source).toEqual(JSON.parse(result));
    }
    const names = [...FUNCTIONS.keys()].filter((name) => !isOperator(name));
    expect(names.filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).toEqual([]);
  });

  test.each([
    ["[item + 1, item % 2, inputs.list[item - 2], item / 2, -item / 2]", [4, 1, 20, 1, -1]],
    [
      "[inputs.price * 2, item / 2.0, item > inputs.price, item == 3.0, 3.0 in [item]]",
      [5, 1.5, true, true, true],
    ],
    ["inputs.list.map(x, double(x)).map(x, x / 4)", [2.5, 5, 7.5]],
    ["[type(item) == int, type(inputs.price) == double, type(null) == null_type]", [true, true, true]],
    ["string(9007199254740993 + 1)", "9007199254740994"],
    ["-0.0", 0],
    ["inputs.issues == [{'title': 'a'}, {'id': 2.0}] && {'a': 1} != {'b': 1}", true],
    [
      "[has(inputs.none), has(steps.skipped.output.x), has(steps.a.b), has(steps['a-b'].output)]",
      [true, false, false, true],
    ],
    [
      "[default(inputs.none, 1), default(inputs.list[9], 2), default(false, 3), default(item, 1 / 0)]",
      [1, 2, false, 3],
    ],
    ["[inputs.no || true, inputs.no && false, inputs.issues.exists(x, x.id == 2)]", [true, false, true]],
    ["[1, 2].map(item, [item].map(item, item * 2)) + [item]", [[2], [4], 3]],
    [
      "[size('a😀b'), 'a😀b'.substring(1, 2), 'a😀b'.indexOf('b'), 'a😀'.split('')]",
      [3, "😀", 2, ["a", "😀"]],
    ],
    ["['a,b,'.split(','), 'a,b,c'.split(',', 2), ''.split(',')]", [["a", "b", ""], ["a", "b,c"], [""]]],
    ["['aaa'.replace('a', '$&', 2), 'ÀB c'.lowerAscii(), 'abab'.lastIndexOf('a', 1)]", ["$&$&a", "Àb c", 0]],
    ["'%.2f %d%% %s %X'.format([item, 5, [1], 255])", "3.00 5% [1] FF"],
    ["'%.0f %.0f %.2f %.1f %e'.format([2.5, -3.5, 0.125, 0.45, 1052.5])", "2 -4 0.12 0.5 1.052500e+03"],
    ["'%.1f'.format([1e21])", "1000000000000000000000.0"],
    [String.raw`['\u0085 a\u3000'.trim(), size('\ufeff'.trim()), ' \n'.trim()]`, ["a", 1, ""]],
    ["[9223372036854775807 < 9223372036854775808.0, 9007199254740993 > 9007199254740992]", [false, true]],
    ["timestamp('2030-03-31T01:30:00Z').getHours('Europe/Paris')", 3],
    [
      "[timestamp(0).getHours('-02:30'), timestamp(0).getHours('UTC'), timestamp('2030-07-01').getDayOfYear()]",
      [21, 0, 181],
    ],
  ])("%s", (source, expected) => expect(value(source)).toEqual(expected));

  test("random expressions agree with another implementation of CEL", () => {
    const { int } = fc.letrec((tie) => {
      const form = (template, ...kinds) =>
        fc.tuple(...kinds.map(tie)).map((parts) => template.replace(/_/g, () => parts.shift()));
      const choice = (...forms) => fc.oneof({ maxDepth: 4, depthIdentifier: "tree" }, ...forms);
      const binary = (operators, kind) => operators.map((operator) => form(`(_ ${operator} _)`, kind, kind));
      return {
        int: choice(
          fc.constantFrom("0", "1", "-7", "x"),
          ...binary(["+", "-", "*", "/", "%"], "int"),
          form("(_ ? _ : _)", "bool", "int", "int"),
          form("size(_)", "list"),
          form("_[_]", "list", "int"),
        ),
        bool: choice(
          fc.constantFrom("true", "false"),
          ...binary(["<", ">=", "=="], "int"),
          ...binary(["&&", "||"], "bool"),
          form("(_ in _)", "int", "list"),
          ...["all", "exists"].map((macro) => form(`_.${macro}(x, _)`, "list", "bool")),
        ),
        list: choice(
          fc.constant("[0, 1, 2]"),
          form("([_] + _)", "int", "list"),
          form("_.map(x, _)", "list", "int"),
          form("_.filter(x, _)", "list", "bool"),
        ),
      };
    });
    const outcome = (work) => {
      try {
        return String(work());
      } catch {
        return "fails";
      }
    };
    const agrees = (source) =>
      outcome(() => value(`string(${source})`, { x: 2 })) === outcome(() => reference(source, { x: 2n }));
    fc.assert(fc.property(int, agrees), SEEDED);
  });

  test("any JSON survives being copied, compared and written as text or as a literal", () => {
    const survives = (json, text) => {
      const item = JSON.parse(JSON.stringify(json));
      const results = value(`[[item][0], fromJson(toJson(item)) == item, ${JSON.stringify(text)}]`, { item });
      expect(results).toEqual([item, true, text]);
    };
    const text = fc.string({ unit: fc.constantFrom(..."}{$'\"\\/r \n") });
    fc.assert(fc.property(fc.jsonValue(), text, survives), SEEDED);
  });

  test("any text gives a value or an ExpressionError, and what the analysis refuses never runs", () => {
    const words =
      "item inputs .list .name ( ) [ ] { } , : ? + - ! == in 1 2.5 'a' ' null size( .map(x, x has( }}";
    const source = fc
      .array(fc.constantFrom(...words.split(" ")), { maxLength: 7 })
      .map((all) => all.join(" "));
    const behaves = (text) => {
      const outcome = failure(() => value(text));
      if (problems(text)) expect(problems(text)).toContain(outcome);
    };
    fc.assert(fc.property(source, behaves), { ...SEEDED, numRuns: 5000 });
  });
});

describe("failures", () => {
  test("a message has the expression, the cause and the values", () => {
    expect(failure(() => value("inputs.issues.map(x, x.title + inputs.name)"))).toBe(
      'The expression `inputs.issues.map(x, x.title + inputs.name)` failed. x has no field "title". Use one of: id. ' +
        'Values: x = {"id":2}, inputs.issues = [{"title":"a"},{"id":2}], inputs.name = "Ada".',
    );
  });

  test.each([
    ["inputs.nmae", 'inputs has no field "nmae". Did you mean "name"?'],
    ["itme", 'Did you mean "item"?'],
    ["inputs.list[item]", "inputs.list has 3 items, and none at index 3."],
    ["inputs.list[-1]", "none at index -1"],
    ["inputs.list.length", "Use size()."],
    ["steps['a-b'].output.stdout.n", "Read JSON text with fromJson()."],
    ["steps.skipped.output.x", "steps.skipped.output is null"],
    ["inputs.name + item", '+ cannot take a string ("Ada") and an int (3). Convert one'],
    ["inputs.name || false", "For a fallback, write default("],
    ["default(inputs.name.x, 1)", 'inputs.name is a string ("Ada")'],
    ["inputs.issues.all(x, x.id == 2)", 'x has no field "id"'],
    ["item / 0", "It divides by zero. Values: item = 3."],
    ["9223372036854775807 + item", "overflows an int"],
    ["[9007199254740992]", "too large for JSON"],
    ["item / 0.0", "JSON cannot hold the number Infinity"],
    ["{'a': 0.0 / 0}", "JSON cannot hold the number NaN"],
    ["fromJson('[1e999]')", "JSON cannot hold the number Infinity"],
    ["[type(item)]", "JSON cannot hold the type int"],
    ["int(inputs.name)", '"Ada" is not a whole number'],
    ["fromJson(inputs.name)", '"Ada" is not JSON'],
    ["max([])", "An empty list has no max"],
    ["max([1, 'a'])", "cannot order a string"],
    ["sum(inputs.issues)", "sum takes numbers"],
    ["{'a': 1, 'a': 2}", 'the key "a" twice'],
    ["'%s %s'.format([1])", "one value for each clause"],
    ["timestamp(0).getHours('Mars')", "is not a time zone"],
  ])("%s", (source, words) => expect(failure(() => value(source))).toContain(words));

  test("huge values and keys are clipped", () => {
    const long = "k".repeat(1e6);
    const scope = { item: { [long]: long, list: numbers(1e5) }, long };
    for (const source of [
      "item.x",
      "item[long + 'x']",
      "item.list + long",
      "int(long)",
      "long.matches(long)",
    ]) {
      expect(failure(() => value(source, scope))).toMatch(/^The expression .{50,600}$/);
    }
  });
});

describe("analysis", () => {
  const references = (source) =>
    analyse(source, "condition").references.map(({ name, path }) => [name, ...path].join("/"));

  test("references are the free names, with their known paths", () => {
    expect(references("steps.a.output.x == steps['a-b'].output[0].y")).toEqual([
      "steps/a/output/x",
      "steps/a-b/output/0/y",
    ]);
    expect(references("has(inputs.a.b) && steps[item.id].output.ok")).toEqual([
      "inputs/a/b",
      "steps",
      "item/id",
    ]);
    expect(references("x.all(x, type(x.a) == int && x.b.size() > y) && {k: v}.k")).toEqual([
      "x",
      "y",
      "k",
      "v",
    ]);
  });

  test("a text without an expression is a literal, unless it is a condition", () => {
    expect(analyse("item", "template")).toEqual({ problems: [], references: [] });
    expect(analyse("item", "condition")).toMatchObject({ problems: [], references: [{ name: "item" }] });
    expect(analyse("size(item)", "condition").problems[0]).toContain("needs true or false, not an int");
    expect(analyse("a ${{ item }", "template").problems[0]).toContain("is never closed");
    expect(analyse("${{ 1 + }} ${{ f() }}", "template").problems).toHaveLength(2);
  });

  test.each([
    ["", "It is empty"],
    ["size(a +", "It ends too early"],
    ["a = 1", 'syntax error at "= 1". Compare with ==.'],
    ["a.in", "needs brackets"],
    ["a and b", "&&, || and !"],
    ["a.?b", "default(a.b, fallback)"],
    ["sise(a)", 'There is no function sise. Did you mean "size"?'],
    ["toJSON(a)", 'Did you mean "toJson"?'],
    ["len(a)", 'Did you mean "size"?'],
    ["now()", "cannot read the clock"],
    ["range()", "Write range(int) or range(int, int)."],
    ["a.filter(x)", "Write list.filter(x, …)"],
    ["default(a)", "Write default(a.b, fallback)"],
    ["a.matches('(')", "is not a regular expression"],
    ["a.matches('(?=x)')", "is not a regular expression"],
    ["a.matches('(abcdefghijkl){1000}')", "is too large. Shorten"],
    ["'n: ' + size(a)", "+ cannot take a string and an int"],
    ["size(a) == '3'", "never equal"],
    ["size(a) ? 1 : 2", "? needs true or false"],
    ["a.filter(x, 1)", "needs true or false"],
    ["size(a).b", "Only a map or a list has parts"],
    ["duration('soon')", "is not a duration"],
    ["timestamp('2030-02-30')", "is not a timestamp"],
    ["b'a'", "JSON has no bytes"],
    ["9223372036854775808", "overflows"],
    [`'${"a".repeat(LIMITS.expressionCharacters)}'`, "longer than the limit"],
    [`${"(".repeat(200)}1${")".repeat(200)}`, "nested deeper"],
    [`${"a + ".repeat(200)}1`, "nested deeper"],
    [`${"!".repeat(9000)}a`, "nested deeper"],
  ])("problem %#", (source, words) => expect(problems(source)).toContain(words));
});

describe("limits", () => {
  const items = numbers(100_000).map((n) => ({ n, title: `Issue ${n}` }));
  const scope = {
    items,
    ns: numbers(100_000),
    text: "ab".repeat(500_000),
    objects: `[${"{},".repeat(1e5)}1]`,
  };

  test("work that is linear in 100,000 items passes", () => {
    expect(value("items.map(x, {'title': x.title, 'k': default(x.k, 0)})", scope)).toHaveLength(100_000);
    expect(value("items.filter(x, x.title.matches('(?i)issue 9+$')).map(x, x.n)", scope)).toHaveLength(5);
    expect(value("sum(range(100000)) == items.map(x, x.n).sum()", scope)).toBe(true);
    expect(value("size(text.replace('a', 'xy'))", scope)).toBe(1_500_000);
    expect(value("text.matches('^((a|b)+)+[cd]')", { text: "ab".repeat(5000) })).toBe(false);
  });

  test.each([
    "ns.all(a, ns.all(b, true))",
    "range(1000000000000)",
    `[text]${".map(x, x + x)".repeat(40)}`,
    `[ns]${".map(x, x + x)".repeat(40)}`,
    `[1]${".map(x, [x, x])".repeat(40)}`,
    "ns.map(x, {1000: x})",
    "text.replace('a', text)",
    "ns.join(text)",
    "text.replace('ab', '%s').format(range(500000).map(x, text))",
    "ns.map(x, -1 in ns)",
    "ns.map(x, items == items)",
    "ns.map(x, toJson(ns))",
    "ns.map(x, fromJson(objects))",
    "text.lastIndexOf(text.substring(0, 1000) + 'c')",
    "text.matches(r'([ab]?){400}\\B[cd]')",
    "ns.map(x, 'a'.matches(string(x) + 'a{1000}'))",
    "ns.all(a, ns.exists(b, b.missing) || true)",
  ])("too costly: %#", (source) => {
    expect(failure(() => value(source, scope))).toContain("costs more than the limit");
  });

  test("no operator drops an overrun", () => {
    const costly = "size(range(1000000000000)) > 0";
    for (const source of [`${costly} || true`, `[1, 2].exists(x, x == 2 || ${costly})`]) {
      expect(failure(() => value(source))).toContain("costs more than the limit");
    }
    const deep = JSON.parse(`${"[".repeat(5000)}${"]".repeat(5000)}`);
    for (const source of ["deep", "deep == deep || true", "toJson(deep) == '' || true"]) {
      expect(failure(() => value(source, { deep }))).toContain("nested deeper than the limit");
    }
  });

  test("the expressions of one value share the limits, and the next value starts afresh", () => {
    const work = wrap("size(text + text)");
    expect(failure(() => render(Array(100).fill(work), scope))).toContain("costs more than the limit");
    expect(render(work, scope)).toBe(2_000_000);
    for (const template of [
      wrap("ns.map(x, items)"),
      Array(100).fill(wrap("text")),
      wrap("text").repeat(100),
    ]) {
      expect(failure(() => render(template, scope))).toContain("larger than the limit of 64 MiB");
    }
  });

  test("an expression reads only what it names, and passes JSON on without a copy", () => {
    const read = [];
    const get = (target, key) => {
      read.push(key);
      return target[key];
    };
    const steps = new Proxy({ a: { output: new Proxy(items, { get }) }, b: { output: 1 } }, { get });
    expect(value("steps.a.output[7].n + size(steps.a.output)", { steps })).toBe(100_007);
    expect(new Set(read)).toEqual(new Set(["a", "length", "7"]));
    expect(value("items", scope)).toBe(items);
    expect(value("{'first': items.filter(x, x.n == 0)}", scope).first[0]).toBe(items[0]);
  });

  test("a result that holds `steps` does not grow with it", () => {
    const steps = { a: { output: 1 } };
    steps.b = { output: value("[steps]", { steps }) };
    expect(value("steps", { steps })).toEqual({ a: { output: 1 }, b: { output: [{ a: { output: 1 } }] } });
  });
});

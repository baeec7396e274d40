// Each kind of break is planted, to show that the comparers see it. So is each kind of addition, which they pass.
import { join } from "node:path";
import { Command, Option } from "commander";
import { expect, test } from "vitest";
import * as z from "zod";
import { positiveInteger, repeated, seconds, upTo } from "../../src/cli/flag-values.ts";
import { scratchFolder, writeFiles } from "../support/world.ts";
import { linesOf, RECEIVED, SENT } from "./support/breaks.ts";
import { commandBreaks, commandsOf } from "./support/command-line.ts";
import { schemaComparer } from "./support/json-schema.ts";
import { openApiBreaks } from "./support/openapi.ts";
import { sdkBreaks } from "./support/sdk-types.ts";

/** The words of the one break, or nothing for a change that passes. */
function expectBreak(breaks, words) {
  expect(linesOf(breaks)).toEqual(words ? [expect.stringContaining(words)] : []);
}

const text = z.string();
const member = (type, shape = {}) => z.strictObject({ type: z.literal(type), ...shape });
function treeOf(leaf) {
  const tree = z.strictObject({ leaf, children: z.array(z.lazy(() => tree)) });
  return tree;
}

test.for([
  // What, before, after, the break in a request, the break in a reply.
  ["a field is removed", z.object({ a: text.optional() }), z.object({}), "a: is gone", "a: is gone"],
  ["an optional field is added", z.strictObject({}), z.strictObject({ a: text.optional() })],
  ["a required field is added", z.strictObject({}), z.strictObject({ a: text }), "a: is now required"],
  ["a field becomes required", z.object({ a: text.optional() }), z.object({ a: text }), "a: is now required"],
  [
    "a field becomes optional",
    z.object({ a: text }),
    z.object({ a: text.optional() }),
    "",
    "may now be missing",
  ],
  ["other keys are refused", z.object({}), z.strictObject({}), "has lost its other values"],
  ["a value is removed", z.enum(["a", "b"]), z.enum(["a"]), 'lost the value "b"', 'lost the value "b"'],
  ["a value is added", z.enum(["a"]), z.enum(["a", "b"])],
  ["null is added", text, text.nullable(), "", "may now be null"],
  ["null is removed", text.nullable(), text, "has lost the type null"],
  ["a number must be whole", z.number().min(0).max(9), z.int().min(0).max(9), "has lost the type number"],
  ["a maximum falls", text.max(9), text.max(8), "maxLength was 9, and is 8"],
  ["a minimum appears", z.array(text), z.array(text).min(1), "minItems was unset, and is 1"],
  ["the bounds widen", z.number().min(1).max(8), z.number().min(0).max(9)],
  ["a pattern appears", text, text.regex(/^a/), "pattern was unset"],
  ["a pattern is removed", text.regex(/^a/), text],
  ["a default changes", text.default("a"), text.default("b"), 'the default was "a"'],
  [
    "a mapping's keys narrow",
    z.record(text, text),
    z.record(text.max(3), text),
    "(propertyNames): maxLength",
  ],
  ["a member is added", member("a"), z.union([member("b", { b: text }), member("a")])],
  ["a member is removed", z.union([member("a"), member("b")]), member("a"), '{"type":"b"}', '{"type":"b"}'],
  [
    "a member in a list loses a field that another has",
    z.array(z.union([member("a", { x: text }), member("b", { x: text })])),
    z.array(z.union([member("a", { x: text }), member("b")])),
    "(items) > x: is gone",
    "(items) > x: is gone",
  ],
  ["a tree widens", treeOf(z.enum(["a"])), treeOf(z.enum(["a", "b"]))],
])("in a schema, %s", ([, before, after, ifSent, ifReceived]) => {
  const [old, now] = [before, after].map((schema) => z.toJSONSchema(schema, { io: "input" }));
  expectBreak(schemaComparer(old, now)(old, now, SENT), ifSent);
  expectBreak(schemaComparer(old, now)(old, now, RECEIVED), ifReceived);
});

const jsonOf = (shape) => ({ content: { "application/json": { schema: z.toJSONSchema(z.object(shape)) } } });
const LIMIT = { name: "limit", in: "query", schema: { type: "integer" } };
const ROUTE = {
  operationId: "make",
  "x-roles": ["runner", "admin"],
  parameters: [LIMIT],
  requestBody: jsonOf({ a: text }),
  responses: { 200: jsonOf({ id: text }) },
};
const documentOf = (post) => ({ paths: { "/things": { post } } });

test.for([
  ["a role is removed", { "x-roles": ["admin"] }, "has lost the role runner"],
  ["its name changes", { operationId: "create" }, "the operationId was"],
  ["a parameter is removed", { parameters: [] }, "parameters > limit: is gone"],
  ["a parameter becomes required", { parameters: [{ ...LIMIT, required: true }] }, "limit: is now required"],
  ["the body needs more", { requestBody: jsonOf({ a: text, b: text }) }, "b: is now required"],
  ["the status changes", { responses: { 201: ROUTE.responses[200] } }, "200: is gone"],
  ["the reply loses a field", { responses: { 200: jsonOf({}) } }, "200 > application/json > id: is gone"],
  ["the reply gains a field", { responses: { 200: jsonOf({ id: text, name: text }) } }],
  ["a parameter is added", { parameters: [LIMIT, { ...LIMIT, name: "after" }] }],
])("in a route, %s", ([, change, words]) => {
  expectBreak(openApiBreaks(documentOf(ROUTE), documentOf({ ...ROUTE, ...change })), words);
});

test("a route may be added, but not removed or given a body that it needs", () => {
  const [none, one] = [{ paths: {} }, documentOf(ROUTE)];
  expectBreak(openApiBreaks(none, one));
  expectBreak(openApiBreaks(one, none), "POST /things: is gone");
  expectBreak(openApiBreaks(documentOf({ ...ROUTE, requestBody: undefined }), one), "now needs a body");
});

const tool = () => new Command("tool");
const flag = (...declared) => tool().option(declared[0], "", ...declared.slice(1));
const choices = (...values) => tool().addOption(new Option("--a <x>").choices(values));
const conflicting = () => flag("--a").addOption(new Option("--b").conflicts("a"));

test.for([
  ["a command is removed", tool().addCommand(new Command("go")), tool(), "tool go: is gone"],
  ["a command is added", tool(), tool().addCommand(new Command("go").argument("<id>"))],
  ["an alias is removed", tool().alias("t"), tool(), "has lost the alias t"],
  ["an argument is removed", tool().argument("[id]"), tool(), "id: is gone"],
  ["an argument becomes required", tool().argument("[id]"), tool().argument("<id>"), "id: is now required"],
  ["a required argument is added", tool(), tool().argument("<id>"), "id: is now required"],
  ["an optional argument is added", tool(), tool().argument("[id]")],
  ["a flag is removed", flag("--a"), tool(), "--a: is gone"],
  ["a required flag is added", tool(), tool().requiredOption("--a <x>"), "--a: is now required"],
  ["a short form is removed", flag("-a, --all"), flag("--all"), "the short form was"],
  ["a flag needs a value", flag("--a"), flag("--a <x>"), "the value was unset"],
  ["a choice is removed", choices("x", "y"), choices("x"), "has lost the value y"],
  ["a choice is added", choices("x"), choices("x", "y")],
  ["any text becomes a choice", flag("--a <x>"), choices("x"), "no longer takes any text"],
  ["a fraction is refused", flag("--a <x>", seconds), flag("--a <x>", positiveInteger), "lost the value 0.5"],
  ["a maximum falls", flag("--a <x>", upTo(9)), flag("--a <x>", upTo(8)), "the most was 9, and is 8"],
  ["a maximum rises", flag("--a <x>", upTo(9)), flag("--a <x>", upTo(10))],
  ["a flag stops repeating", flag("--a <x>", repeated), flag("--a <x>"), "no longer takes several"],
  ["a default changes", flag("--a <x>", "1"), flag("--a <x>", "2"), "the default was"],
  ["two flags come to conflict", flag("--a").option("--b"), conflicting(), "--b: now conflicts with --a"],
  ["a flag that conflicts is added", flag("--a"), conflicting()],
])("on the command line, %s", ([, old, now, words]) => {
  expectBreak(commandBreaks(commandsOf(old), commandsOf(now)), words);
});

const SDK = `
type Event = { type: "text"; text: string; note?: string } | { type: "end"; status: "done" | "failed" };
interface Options { runtime?: "native" | "codex"; onAsk?(question: { id: string }): boolean | "later"; }
export type Tree = { name: string; children: Tree[] };
export declare class Client {
  #private;
  static open(): Promise<Client>;
  run(prompt: string | string[], options?: Options): Promise<{ id: string }> & AsyncIterable<Event>;
  close(): void;
}
export {};`;

const SDK_CHANGES = [
  // The text to replace, its replacement, and the break.
  ["export type Tree", "type Tree", "Tree: is gone"],
  ["close(): void;", "", "close: is gone"],
  ["static open(): Promise<Client>;", "", "open: is gone"],
  ["close()", "close(force: boolean)", "(force): is now required"],
  ["options?:", "options:", "(options): has lost undefined"],
  ["string | string[]", "string", "(prompt): has lost"],
  ['runtime?: "native" | "codex";', "", "runtime: is gone"],
  ['"native" | "codex"', '"native"', 'runtime: has lost "codex"'],
  ["Options {", "Options { model: string;", "model: is now required"],
  ["question: { id: string }", "question: {}", "onAsk > (question) > id: is gone"],
  ['boolean | "later"', "boolean", 'onAsk > (result): has lost "later"'],
  ["Promise<{ id: string }>", "Promise<{ id: string | null }>", "id: may now be null"],
  ["Promise<{ id: string }>", "Promise<{ id?: string }>", "id: may now be missing"],
  ["note?: string", "", "note: is gone"],
  [
    '| { type: "end"; status: "done" | "failed" }',
    '| { type: "other" }',
    'has lost the member {"type":"end"}',
  ],
  ["name: string", "name: number", "Tree > name: has lost string"],
  ["close(): void;", "close(force?: boolean): Promise<void>; reopen(): void;"],
  ["Options {", "Options { model?: string;"],
  ['"native" | "codex"', '"native" | "codex" | "acp"'],
  ["question: { id: string }", "question: { id: string; why: string }, more: number"],
  ["type Event =", 'type Event = { type: "new" } |'],
  ['"done" | "failed"', '"done" | "failed" | "limit"; cost: number'],
  ["export {};", "export type Added = string;"],
];

test("in the SDK's types, each planted break is found and each addition passes", () => {
  const folder = scratchFolder();
  const planted = SDK_CHANGES.map(([from, to]) => SDK.replace(from, to));
  expect(planted).not.toContain(SDK);
  const fileOf = (name, declarations) => {
    writeFiles(folder, { [name]: declarations });
    return join(folder, name);
  };
  const old = fileOf("old.d.ts", SDK);
  const found = sdkBreaks(planted.map((each, index) => [old, fileOf(`${index}.d.ts`, each)]));
  for (const [index, [from, to, words]] of SDK_CHANGES.entries()) {
    const expected = words ? expect.stringContaining(words) : "";
    expect.soft(linesOf(found[index]).join("\n"), `${from} → ${to}`).toEqual(expected);
  }
});

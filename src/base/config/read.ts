import type * as z from "zod";
import { LIMITS } from "../limits.ts";
import { type KeyPath, parseSource, type SourceDocument } from "./document.ts";
import { badFiles, problemLine } from "./problems.ts";
import { readBounded, sourceText } from "./source-text.ts";

export interface ConfigFile<T> {
  value: T;
  /** `file:line` of a key. */
  placeOf(path: KeyPath): string;
}

type Issue = z.core.$ZodIssue;

/** The one reader of the YAML and JSON files that users write. */
export function readConfigFile<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
  bytesMax: number = LIMITS.configFileBytes,
): ConfigFile<z.output<Schema>> {
  return parseConfigFile(file, readBounded(file, bytesMax), schema);
}

/** Its error lists the first `problemsMax` problems. */
export function parseConfigFile<Schema extends z.ZodType>(
  file: string,
  bytes: Buffer,
  schema: Schema,
  problemsMax = 1,
): ConfigFile<z.output<Schema>> & { document: SourceDocument } {
  const document = parseSource(file, sourceText(file, bytes));
  const value = document.value();
  for (;;) {
    const result = schema.safeParse(value, { reportInput: true });
    if (result.success) return { value: result.data, placeOf: (path) => document.placeOf(path), document };
    const issues = result.error.issues.flatMap(withinUnion);
    if (issues.filter((issue) => mend(issue, value, document)).length > 0) continue;
    const lineOf = (issue: Issue) => document.lineOf(pathOf(issue));
    if (problemsMax > 1) issues.sort((one, other) => lineOf(one) - lineOf(other));
    const problems = issues.slice(0, problemsMax + 1).map((issue) => describe(issue, document, schema));
    throw badFiles(problems, problemsMax);
  }
}

/** Where only one of a union's choices has the value's type, that is the one that was meant. */
function withinUnion(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const isOtherType = (inner: Issue) =>
    inner.code === "invalid_type" && inner.path.length === 0 && !isEmptied(inner);
  const [meant, ...others] = issue.errors.filter((issues) => !issues.some(isOtherType));
  if (!meant || others.length > 0) return [issue];
  return meant.flatMap((inner) => withinUnion({ ...inner, path: [...issue.path, ...inner.path] }));
}

/** Settles the three things that only look like mistakes. Returns whether it changed the value. */
function mend(issue: Issue, root: unknown, document: SourceDocument): boolean {
  if (issue.code === "unrecognized_keys") {
    const extensions = issue.keys.filter((key) => key.startsWith("x-"));
    for (const key of extensions) delete containerAt(root, issue.path)[key];
    return extensions.length > 0;
  }
  const key = issue.path.at(-1);
  if (issue.code !== "invalid_type" || key === undefined) return false;
  const container = containerAt(root, issue.path.slice(0, -1));
  if (isEmptied(issue) && typeof key === "string") return delete container[key];
  const spelling = issue.expected === "string" ? document.spellingOfNumber(issue.path) : undefined;
  if (spelling === undefined) return false;
  container[key] = spelling;
  return true;
}

/** A section or list whose lines are all commented out. */
function isEmptied({ input, expected }: z.core.$ZodIssueInvalidType): boolean {
  return input === null && ["object", "record", "array"].includes(expected);
}

function containerAt(root: unknown, path: KeyPath): Record<PropertyKey, unknown> {
  let container = root as Record<PropertyKey, unknown>;
  for (const key of path) container = container[key] as Record<PropertyKey, unknown>;
  return container;
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

function nameOfValue(value: unknown): string {
  if (value === null) return "empty";
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return TYPE_NAMES[Array.isArray(value) ? "array" : typeof value] ?? typeof value;
}

function problemOf(issue: Issue): string {
  switch (issue.code) {
    case "invalid_type":
      if (issue.input === undefined) return "is required";
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${nameOfValue(issue.input)}`;
    case "invalid_value":
      return `must be one of: ${issue.values.join(", ")}`;
    case "too_small":
      if (issue.origin === "string" || (issue.origin === "array" && issue.minimum === 1))
        return "must not be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}`;
    case "invalid_key":
      return issue.issues[0]?.message ?? issue.message;
    default:
      return issue.message;
  }
}

/** Where in a file a key of this name is valid. */
function pathsOfKey(schema: z.core.$ZodType, key: string): string[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional") return pathsOfKey(def.innerType, key);
  if (def.type === "record") return pathsOfKey(def.valueType, key).map((path) => `NAME.${path}`);
  if (def.type !== "object") return [];
  return Object.entries(def.shape).flatMap(([name, inner]) =>
    name === key ? [name] : pathsOfKey(inner, key).map((path) => `${name}.${path}`),
  );
}

function pathOf(issue: Issue): KeyPath {
  return issue.code === "unrecognized_keys" ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
}

function describe(issue: Issue, document: SourceDocument, schema: z.ZodType) {
  const path = pathOf(issue);
  const homes = issue.code === "unrecognized_keys" ? pathsOfKey(schema, String(path.at(-1))) : [];
  const elsewhere = homes.length > 0 ? ` That key belongs at ${homes.join(" or ")}.` : "";
  const problem = homes.length === 1 ? "is not a known key here." : problemOf(issue);
  return problemLine(document.placeOf(path), path, problem + elsewhere);
}

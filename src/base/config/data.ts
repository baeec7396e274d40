// Data, such as a run's inputs. It reads as a config file does, but may be far larger than YAML's parser can take.
import { printParseErrorCode, visit } from "jsonc-parser";
import * as z from "zod";
import type { Json, JsonObject } from "../json.ts";
import { excessIn } from "../json-bounds.ts";
import { formatBytes, LIMITS } from "../limits.ts";
import { isRounded, requireExactNumbers, TOO_MANY_DIGITS } from "./exact-numbers.ts";
import { parseConfigFile } from "./read.ts";
import { badFile, placeOf, sourceText } from "./source-text.ts";

const WRITE_JSON = 'Write JSON, with keys and text in double quotes: {"name": "value"}.';
const TOO_DEEP = `nested over ${LIMITS.requestDepth} deep.`;

/** JSON or YAML, by the file's name, and otherwise by how the text begins. */
export function parseData(file: string, bytes: Buffer): Json {
  const text = sourceText(file, bytes);
  const isJson = /\.jsonc?$/i.test(file) || (!/\.ya?ml$/i.test(file) && /^\s*([[{]|\/[/*]|$)/.test(text));
  if (isJson) return parseJson(file, text);
  if (bytes.length > LIMITS.yamlDataBytes) {
    throw badFile(file, `larger than ${formatBytes(LIMITS.yamlDataBytes)}, the most for YAML.`, "Use JSON.");
  }
  const { value: data, document } = parseConfigFile(file, bytes, z.unknown());
  const json = JSON.stringify(data, (key, value) => {
    if (typeof value !== "number" || Number.isFinite(value)) return value;
    throw badFile(file, `${key} is ${value}, which JSON cannot hold.`);
  });
  if (excessIn(json, { depthMax: LIMITS.requestDepth, valuesMax: json.length }))
    throw badFile(file, TOO_DEEP);
  requireExactNumbers(data, document);
  return JSON.parse(json);
}

/** Comments and trailing commas are allowed, and duplicate keys are not. */
export function parseJson(file: string, text: string): Json {
  const top: Json[] = [];
  const open: Array<Json[] | JsonObject> = [top];
  let key = "";
  const refusal = (offset: number, problem: string, remedy = "Correct it and try again.") =>
    badFile(placeOf(file, text, offset), problem, remedy);

  function add(value: Json): void {
    const container = open.at(-1) as Json[] | JsonObject;
    if (Array.isArray(container)) container.push(value);
    else if (key !== "__proto__") container[key] = value;
    else
      Object.defineProperty(container, key, { value, enumerable: true, writable: true, configurable: true });
  }
  function begin(container: Json[] | JsonObject, offset: number): void {
    add(container);
    if (open.push(container) > LIMITS.requestDepth + 1) throw refusal(offset, TOO_DEEP);
  }
  const visitor: Parameters<typeof visit>[1] = {
    onObjectBegin: (offset) => begin({}, offset),
    onArrayBegin: (offset) => begin([], offset),
    onObjectEnd: () => void open.pop(),
    onArrayEnd: () => void open.pop(),
    onObjectProperty(name, offset) {
      if (Object.hasOwn(open.at(-1) as object, name)) throw refusal(offset, `duplicate key ${name}.`);
      key = name;
    },
    onLiteralValue(value, offset, length) {
      if (typeof value === "number") {
        if (!Number.isFinite(value)) throw refusal(offset, "too large a number.");
        const spelling = text.slice(offset, offset + length);
        if (isRounded(spelling, value)) throw refusal(offset, `${spelling} ${TOO_MANY_DIGITS}.`);
      }
      add(value);
    },
    onError(code, offset) {
      throw refusal(offset, `invalid JSON (${printParseErrorCode(code)}).`, WRITE_JSON);
    },
  };
  visit(text, visitor, { allowTrailingComma: true, allowEmptyContent: true });
  if (top[0] === undefined) throw badFile(file, "empty.", WRITE_JSON);
  return top[0];
}

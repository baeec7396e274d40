import { type CelInput, type CelValue, isCelError, isCelList, isCelMap, run } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import type { Json } from "../../base/json.ts";
import { ExpressionError, type Scope } from "./scope.ts";
import { conditionSource, splitTemplate, wholeExpression } from "./template.ts";

export function render(value: Json, scope: Scope): Json {
  if (typeof value === "string") {
    const whole = wholeExpression(splitTemplate(value));
    return whole ? evaluate(whole.source, scope) : renderText(value, scope);
  }
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => render(item, scope));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, render(item, scope)]));
}

export function renderText(value: string, scope: Scope): string {
  return splitTemplate(value)
    .map((part) => (typeof part === "string" ? part : evaluate(part.source, scope)))
    .map((part) => (typeof part === "string" ? part : JSON.stringify(part)))
    .join("");
}

export function holds(condition: boolean | string, scope: Scope): boolean {
  if (typeof condition === "boolean") return condition;
  const value = evaluate(conditionSource(condition), scope);
  if (typeof value === "boolean") return value;
  throw new ExpressionError(`${condition} must give true or false.`);
}

function evaluate(source: string, scope: Scope): Json {
  const named = Object.entries(scope).filter(([name, value]) => value !== undefined && source.includes(name));
  const names = Object.fromEntries(named.map(([name, value]) => [name, toCel(value as Json)]));
  const result = run(source, names, { funcs: strings });
  if (isCelError(result)) throw new ExpressionError(`${source} failed: ${result.message}`);
  return toJson(result);
}

function toCel(value: Json): CelInput {
  if (typeof value === "number" && Number.isSafeInteger(value)) return BigInt(value);
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(toCel);
  return new Map(Object.entries(value).map(([key, item]) => [key, toCel(item)]));
}

function toJson(value: CelValue): Json {
  if (typeof value === "bigint") return Number(value);
  if (value === null || typeof value !== "object") return value;
  if (isCelList(value)) return [...value].map(toJson);
  if (isCelMap(value)) return Object.fromEntries([...value].map(([key, item]) => [key, toJson(item)]));
  throw new ExpressionError("The result is not JSON.");
}

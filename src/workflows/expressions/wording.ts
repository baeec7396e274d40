// Values and names as messages show them: briefly, however large they are.
import { suggest } from "../../base/wording.ts";
import { Dict, type Kind, kindOf, List, type Value } from "./values.ts";

const PREVIEW_CHARACTERS = 80;
const QUOTE_CHARACTERS = 300;

export function clip(text: string, length = PREVIEW_CHARACTERS): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

export function quote(source: string): string {
  return `\`${clip(source, QUOTE_CHARACTERS).replace(/\s*\n\s*/g, " ")}\``;
}

export function preview(value: Value): string {
  let text = "";
  for (const piece of pieces(value)) {
    text += piece;
    if (text.length > PREVIEW_CHARACTERS) break;
  }
  return clip(text);
}

function* pieces(value: Value): Generator<string> {
  if (value instanceof List) {
    yield "[";
    for (let index = 0; index < value.size; index++) {
      if (index > 0) yield ",";
      yield* pieces(value.at(index));
    }
    yield "]";
  } else if (value instanceof Dict) {
    yield "{";
    for (const [index, key] of Object.keys(value.entries).entries()) {
      yield `${index > 0 ? "," : ""}${preview(key)}:`;
      yield* pieces(value.get(key) ?? null);
    }
    yield "}";
  } else yield typeof value === "string" ? JSON.stringify(clip(value)) : String(value);
}

export function aKind(kind: Kind | "any"): string {
  if (kind === "null") return kind;
  return kind === "any" ? "a value" : `${kind === "int" ? "an" : "a"} ${kind}`;
}

/** Such as `a string ("3")`. */
export function describe(value: Value): string {
  return value === null ? "null" : `${aKind(kindOf(value))} (${preview(value)})`;
}

export function suggestKey(typed: string, dict: Dict): string {
  const keys = Object.keys(dict.entries).filter((key) => dict.entries[key] !== undefined);
  const choices = keys.map((key) => clip(key));
  return suggest(clip(typed), choices);
}

export function mayFollowDot(key: string): boolean {
  return /^[A-Za-z_]\w*$/.test(key);
}

export function pathText(name: string, path: readonly string[]): string {
  const step = (key: string) => {
    if (mayFollowDot(key)) return `.${key}`;
    return `[${/^\d+$/.test(key) ? key : preview(key)}]`;
  };
  return name + path.map(step).join("");
}

// Parses each text once, however many items it is rendered for.
import { LIMITS } from "../../base/limits.ts";
import { check, type Expression } from "./check.ts";
import { conditionSource, splitTemplate, wholeExpression } from "./template.ts";

interface Template {
  parts: Array<string | Expression>;
  whole: Expression | undefined;
}

/** Starts afresh when it is full, since a server sees ever new workflows. */
function cached<T>(make: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  let characters = 0;
  return (text) => {
    const found = known.get(text);
    if (found) return found;
    const made = make(text);
    characters += text.length;
    if (characters > LIMITS.expressionCacheCharacters) {
      known.clear();
      characters = text.length;
    }
    known.set(text, made);
    return made;
  };
}

export const compileTemplate = cached((text): Template => {
  const parts = splitTemplate(text).map((part) =>
    typeof part === "string" ? part : check(part.source, "value"),
  );
  return { parts, whole: wholeExpression(parts) };
});

export const compileCondition = cached((text) => check(conditionSource(text), "condition"));

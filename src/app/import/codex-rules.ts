import { join } from "node:path";
import * as z from "zod";
import { sourceText } from "../../base/config/source-text.ts";
import { LIMITS } from "../../base/limits.ts";
import { holdsCredential } from "./credentials.ts";
import { unconvertible } from "./ledger.ts";
import { HOLDS_CREDENTIAL } from "./reasons.ts";
import type { Scope } from "./scope.ts";
import { shaped } from "./shapes.ts";
import { argumentsOf, type Statement, statementsOf } from "./starlark.ts";

const VERDICTS = { allow: "allow", prompt: "ask", forbidden: "deny" } as const;

const ruleSchema = z.object({
  /** Each word, or the choices for it. */
  pattern: z.array(z.union([z.string().transform((word) => [word]), z.array(z.string()).min(1)])).min(1),
  decision: z.enum(["allow", "prompt", "forbidden"]).default("allow"),
});

export function importCodexRules(scope: Scope, folder: string): void {
  const { ledger, reader } = scope;
  for (const path of reader.list(folder, ".rules")) {
    const file = join(folder, path);
    ledger.attempt({ source: file, item: "the whole file", restricts: true }, () => {
      const statements = statementsOf(sourceText(file, reader.bytes(file)));
      for (const statement of statements) importStatement(scope, `${file}:${statement.line}`, statement);
    });
  }
}

function importStatement(scope: Scope, source: string, statement: Statement): void {
  const { ledger } = scope;
  const rule = ledger.attempt({ source, item: "a statement", restricts: true }, () =>
    shaped(source, argumentsOf("prefix_rule", statement), ruleSchema),
  );
  if (!rule) return;
  const verdict = VERDICTS[rule.decision];
  const text = rule.pattern.map((choices) => choices.join("|")).join(" ");
  ledger.record({ source, item: `${rule.decision} ${text}`, restricts: verdict !== "allow" }, () => {
    if (holdsCredential(text)) throw unconvertible(HOLDS_CREDENTIAL);
    return scope.addRules(["tools", verdict], shellRules(rule.pattern));
  });
}

function shellRules(pattern: readonly string[][]): string[] {
  if (pattern.flat().some((word) => /^$|\s/.test(word))) {
    throw unconvertible("A shell rule cannot tell a word with a space in it from two words.");
  }
  let prefixes = [""];
  for (const choices of pattern) {
    if (prefixes.length * choices.length > LIMITS.importedRules) {
      throw unconvertible(`Its choices make over ${LIMITS.importedRules} rules.`);
    }
    const words = choices.map((word) => word.replace(/[\\*"'|&;<>]/g, "\\$&"));
    prefixes = prefixes.flatMap((prefix) => words.map((word) => `${prefix}${word} `));
  }
  return prefixes.map((prefix) => `shell(${prefix}*)`);
}

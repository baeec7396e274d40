import { parse } from "@bufbuild/cel";
import { conditionSource, OPEN, splitTemplate } from "./template.ts";

export interface Analysis {
  problems: string[];
  references: Array<{ name: string; path: string[] }>;
  /** It holds no expression. */
  isLiteral: boolean;
}

type Expr = ReturnType<typeof parse>["expr"];

export function analyse(text: string, as: "template" | "condition"): Analysis {
  const isLiteral = as === "template" && !text.includes(OPEN);
  const analysis: Analysis = { problems: [], references: [], isLiteral };
  const types = "int uint double bool string bytes list map type null_type".split(" ");
  function visit(expr: Expr | undefined, bound: string[], path: string[] = []): void {
    const kind = expr?.exprKind;
    const each = (all: Array<Expr | undefined>, names = bound) => all.map((one) => visit(one, names));
    if (kind?.case === "identExpr" && !bound.includes(kind.value.name)) {
      analysis.references.push({ name: kind.value.name, path });
    } else if (kind?.case === "selectExpr") visit(kind.value.operand, bound, [kind.value.field, ...path]);
    else if (kind?.case === "listExpr") each(kind.value.elements);
    else if (kind?.case === "structExpr") each(kind.value.entries.map((entry) => entry.value));
    else if (kind?.case === "callExpr") {
      const key = kind.value.function === "_[_]" ? kind.value.args[1]?.exprKind : undefined;
      if (key?.case === "constExpr") {
        visit(kind.value.args[0], bound, [String(key.value.constantKind.value), ...path]);
      } else each([kind.value.target, ...kind.value.args]);
    } else if (kind?.case === "comprehensionExpr") {
      each([kind.value.iterRange]);
      each([kind.value.loopStep], [...bound, kind.value.iterVar, kind.value.accuVar]);
    }
  }
  try {
    const parts = as === "template" ? splitTemplate(text) : [{ source: conditionSource(text) }];
    for (const part of parts) if (typeof part !== "string") visit(parse(part.source).expr, types);
  } catch (error) {
    analysis.problems.push((error as Error).message);
  }
  return analysis;
}

import type { Reference } from "./check.ts";
import { compileCondition, compileTemplate } from "./compile.ts";
import { invalid } from "./explain.ts";
import { Failure, Overrun } from "./failure.ts";
import { compilePattern } from "./functions/patterns.ts";
import { Meter } from "./meter.ts";
import { ExpressionError } from "./scope.ts";
import { OPEN } from "./template.ts";

export interface Analysis {
  problems: string[];
  /** Each free name, with as much of its path as is known without data. An index is given as text. */
  references: Reference[];
}

/** `meter` bounds the work on patterns, for as many texts as share it. */
export function analyse(text: string, as: "template" | "condition", meter = new Meter()): Analysis {
  if (as === "template" && !text.includes(OPEN)) return { problems: [], references: [] };
  try {
    const expressions =
      as === "condition"
        ? [compileCondition(text)]
        : compileTemplate(text).parts.filter((part) => typeof part !== "string");
    const problems = expressions.flatMap(({ source, problems, patterns }) =>
      [...new Set([...problems, ...patternProblems(patterns, meter)])].map((problem) =>
        invalid(source, problem),
      ),
    );
    const references = expressions.flatMap((expression) => expression.references);
    const distinct = new Map(references.map((reference) => [JSON.stringify(reference), reference]));
    return { problems, references: [...distinct.values()] };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { problems: [error.message], references: [] };
  }
}

function patternProblems(patterns: string[], meter: Meter): string[] {
  try {
    for (const pattern of patterns) compilePattern(pattern, meter);
    return [];
  } catch (error) {
    if (error instanceof Overrun)
      return ["The workflow's patterns are too many or too large. Match in a run step."];
    if (error instanceof Failure) return [error.reason()];
    throw error;
  }
}

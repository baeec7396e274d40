import type { CodeSymbol } from "../answers.ts";

/** One line of a map. The budget is counted in these. */
export function mapLineOf({ line, depth, name, signature }: CodeSymbol & { depth: number }): string {
  return `${"  ".repeat(depth + 1)}${line}: ${signature || name}`;
}

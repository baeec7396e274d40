import type { FileAdditions, Suggestion } from "../../app/policy/gathering.ts";
import { printableJson } from "../../base/control-characters.ts";
import { count } from "../../base/wording.ts";
import { fit } from "../lines/fit.ts";
import { named, type Output } from "../terminal.ts";

const ACTION_COLUMNS = 100;

/** All of it is YAML: a document for each file, and comments for the rest. */
export function showSuggestion(out: Output, { session, denials, additions, obstacles }: Suggestion): void {
  const comment = (text: string) => out.line(named(`# ${text}`.trimEnd(), "dim"));
  comment(`Session ${session}: ${count(denials, "action")} denied or asked about.`);
  if (denials > 0 && additions.length + obstacles.length === 0) comment("Today's rules allow them all.");
  for (const [index, addition] of additions.entries()) {
    if (index > 0) out.line("---");
    const then = addition.needs_trust ? ", and then run `paddock trust`" : "";
    comment(`Merge what you agree with into ${addition.file}${then}:`);
    for (const line of yamlLines(addition)) out.line(line);
  }
  for (const { action, reason, source, advice } of obstacles) {
    comment("");
    comment(`${fit(action, ACTION_COLUMNS)}: ${reason} (${source}).`);
    comment(advice);
  }
}

function yamlLines({ rules, in_agent }: FileAdditions): string[] {
  const lines = Object.entries(rules).flatMap(([section, lists]) => [
    `${section}:`,
    ...Object.entries(lists).flatMap(([list, values]) => [
      `  ${list}:`,
      // A JSON string is also a YAML one.
      ...values.map((value) => `    - ${printableJson(value)}`),
    ]),
  ]);
  return in_agent ? ["policy:", ...lines.map((line) => `  ${line}`)] : lines;
}

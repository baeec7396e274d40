import { withApp } from "../../app/app.ts";
import { checkPolicy } from "../../app/policy/check.ts";
import { explainAction } from "../../app/policy/explain.ts";
import { type FileKind, jsonSchemaOf } from "../../app/policy/json-schemas.ts";
import { suggestRules } from "../../app/policy/suggest.ts";
import { printableLine } from "../../base/control-characters.ts";
import type { CommandContext } from "../context.ts";
import { showCheck, showExplanation } from "../views/policy.ts";
import { showSuggestion } from "../views/suggestion.ts";

interface Flags {
  policy?: string[];
  agent?: string;
  json?: boolean;
}

function optionsOf({ policy = [], agent }: Flags) {
  return { policyFiles: policy, agent };
}

export async function check(
  { host, terminal, warn }: CommandContext,
  files: string[],
  flags: Flags,
): Promise<number> {
  const report = await checkPolicy(
    host,
    optionsOf({ ...flags, policy: [...(flags.policy ?? []), ...files] }),
  );
  if (flags.json) terminal.out.json(report);
  else {
    showCheck(terminal.out, report);
    for (const warning of report.warnings) warn(printableLine(warning));
  }
  return 0;
}

export async function explain(
  { host, terminal }: CommandContext,
  words: string[],
  flags: Flags,
): Promise<number> {
  const explanation = await explainAction(host, words, optionsOf(flags));
  if (flags.json) terminal.out.json(explanation);
  else showExplanation(terminal.out, explanation);
  return 0;
}

export async function suggest(
  context: CommandContext,
  id: string | undefined,
  flags: Flags,
): Promise<number> {
  const { out } = context.terminal;
  const suggestion = await withApp(context.host, context.warn, (app) =>
    suggestRules(app, id, optionsOf(flags)),
  );
  if (flags.json) out.json(suggestion);
  else showSuggestion(out, suggestion);
  return 0;
}

export function schema({ terminal }: CommandContext, kind: FileKind): number {
  terminal.out.write(jsonSchemaOf(kind));
  return 0;
}

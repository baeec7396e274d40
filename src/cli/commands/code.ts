import { withApp } from "../../app/app.ts";
import { openIndex } from "../../app/code/open-index.ts";
import { withStagedWork } from "../../app/review/choose-work.ts";
import type { AstAsking, CodeIndex } from "../../code-index/code-index.ts";
import type { Line, Voice } from "../../code-index/report/lines.ts";
import * as reports from "../../code-index/report/reports.ts";
import type { CommandContext } from "../context.ts";
import { progressOn, showReport, VOICE } from "../views/code.ts";

interface CodeFlags {
  session?: string;
  json?: boolean;
  loose?: boolean;
  limit?: number;
  tokens?: number;
}

async function answer<Answer>(
  { host, warn, terminal, signal }: CommandContext,
  { session, json }: CodeFlags,
  ask: (index: CodeIndex) => Promise<Answer>,
  report: (answer: Answer, voice: Voice) => Line[],
): Promise<Answer> {
  const watcher = { signal, onProgress: progressOn(terminal.err) };
  const given = await withApp(host, warn, async (app) => {
    const staged =
      session === undefined
        ? undefined
        : await withStagedWork(app, session, "changes", async (work) =>
            ask(await openIndex(app, work, watcher)),
          );
    return staged ?? ask(await openIndex(app, undefined, watcher));
  }).finally(() => terminal.err.clearStatus());
  if (json) terminal.out.json(given);
  else showReport(terminal.out, report(given, VOICE));
  return given;
}

/** Like grep, it fails when there is no answer to give. */
const codeOf = ({ status }: { status: string }) => (status === "found" ? 0 : 1);

export async function symbol(context: CommandContext, target: string, flags: CodeFlags): Promise<number> {
  const { match } = await answer(
    context,
    flags,
    (index) => index.symbols({ ...flags, target }),
    reports.reportSymbols,
  );
  return match === "exact" ? 0 : 1;
}

export async function refs(context: CommandContext, target: string, flags: CodeFlags): Promise<number> {
  return codeOf(
    await answer(context, flags, (index) => index.references({ ...flags, target }), reports.reportReferences),
  );
}

export async function callers(context: CommandContext, target: string, flags: CodeFlags): Promise<number> {
  return codeOf(
    await answer(context, flags, (index) => index.callers({ ...flags, target }), reports.reportCallers),
  );
}

export async function impact(context: CommandContext, target: string, flags: CodeFlags): Promise<number> {
  return codeOf(
    await answer(context, flags, (index) => index.impact({ ...flags, target }), reports.reportImpact),
  );
}

export async function map(
  context: CommandContext,
  path: string | undefined,
  flags: CodeFlags,
): Promise<number> {
  await answer(context, flags, (index) => index.map({ path, tokens: flags.tokens }), reports.reportMap);
  return 0;
}

export async function query(context: CommandContext, asking: AstAsking, flags: CodeFlags): Promise<number> {
  await answer(context, flags, (index) => index.query({ ...asking, limit: flags.limit }), reports.reportAst);
  return 0;
}

import { withApp } from "../../app/app.ts";
import { type LocalOptions, localSetting, resumeLocally, runLocally } from "../../app/workflows/local.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";

interface Flags {
  policy?: string[];
  sandbox: boolean;
  input?: string;
  id?: string;
  retry?: boolean;
}

function optionsOf({ signal, terminal }: CommandContext, { policy = [], sandbox }: Flags): LocalOptions {
  return { policyFiles: policy, sandbox, signal, onEvent: (event) => terminal.out.json(event) };
}

export async function run(context: CommandContext, file: string, flags: Flags): Promise<number> {
  const options = optionsOf(context, flags);
  const request = { id: flags.id, inputs: JSON.parse(flags.input ?? "{}") };
  const end = await withApp(context.host, context.warn, async (app) =>
    runLocally(await localSetting(app, file, options), request, options),
  );
  return report(context, end);
}

export async function resume(context: CommandContext, id: string, flags: Flags): Promise<number> {
  const options = { ...optionsOf(context, flags), retry: flags.retry };
  return report(context, await withApp(context.host, context.warn, (app) => resumeLocally(app, id, options)));
}

function report({ terminal }: CommandContext, { result, error }: TurnEnd): number {
  if (result.error) terminal.problem(result.error);
  return error ? EXIT_CODES[error.kind] : 0;
}

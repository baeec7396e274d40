// The commands that give a waiting run what it waits for.
import { withApp } from "../../app/app.ts";
import { resumptionOf } from "../../app/workflows/resumption.ts";
import { findRun, sendSignal, skipStep } from "../../app/workflows/runs.ts";
import { PaddockError } from "../../base/errors.ts";
import { listSome } from "../../base/wording.ts";
import { readProgress } from "../../workflows/embedded/stored-progress.ts";
import { awaitedSignals } from "../../workflows/progress.ts";
import type { CommandContext } from "../context.ts";
import { readJsonFlag } from "../json-flag.ts";
import { named } from "../terminal.ts";
import { showCarryOn } from "../views/workflow/next.ts";
import { showAnswered } from "./approvals.ts";

interface Flags {
  json?: boolean;
}

export async function signal(
  context: CommandContext,
  [id, name, argument]: [string, string, string | undefined],
  flags: Flags & { payload?: string },
): Promise<number> {
  const { out } = context.terminal;
  if (argument !== undefined && flags.payload !== undefined) {
    throw new PaddockError("usage", "The payload is given twice.", "Leave --payload out.");
  }
  const payload = await readJsonFlag(context, "The payload", argument ?? flags.payload ?? "null");
  return withApp(context.host, context.warn, async (app) => {
    const run = await findRun(app, id);
    const awaited = awaitedSignals(await readProgress(app.store, run.id));
    const number = await sendSignal(app, run, name, payload);
    if (flags.json) {
      out.json({ id: run.id, name, number, awaited: awaited.includes(name) });
      return 0;
    }
    out.line(named(`Sent ${name} to run ${run.id}.`));
    if (!awaited.includes(name)) {
      const others = awaited.length > 0 ? ` The run waits for ${listSome(awaited)}.` : "";
      out.line(named(`No step waits for it yet, so it is kept until one does.${others}`));
    } else showCarryOn(out, await resumptionOf(app, run));
    return 0;
  });
}

export async function skip(context: CommandContext, id: string, step: string, flags: Flags): Promise<number> {
  const answered = await withApp(context.host, context.warn, async (app) =>
    skipStep(app, await findRun(app, id), step),
  );
  return showAnswered(context, answered, flags);
}

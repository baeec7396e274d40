import { withApp } from "../../app/app.ts";
import {
  type Adoption,
  type AdoptOptions,
  adoptProject,
  describeTemplate,
} from "../../app/templates/adopt.ts";
import { type InitOptions, initTemplate as writeByHand } from "../../app/templates/init.ts";
import { PaddockError } from "../../base/errors.ts";
import { confirm, withQuestions } from "../ask.ts";
import type { CommandContext } from "../context.ts";
import { declinedCode } from "../exit-codes.ts";
import { named } from "../terminal.ts";
import { showProposal, showStudyCopy, showWritten } from "../views/templates.ts";
import { TranscriptView } from "../views/transcript.ts";
import { promptAtTerminal } from "./turn-flags.ts";

export interface TemplateInitFlags extends InitOptions, Pick<AdoptOptions, "runtime" | "model" | "agent"> {
  adopt?: string;
  describe?: string;
  dryRun?: boolean;
  yes?: boolean;
  json?: boolean;
}

export async function initTemplate(
  context: CommandContext,
  name: string | undefined,
  flags: TemplateInitFlags,
): Promise<number> {
  const { host, terminal, warn } = context;
  const { adopt, describe } = flags;
  let adoption: Adoption;
  if (adopt !== undefined) {
    const options = { ...adoptOptions(context, flags), name };
    adoption = await withApp(host, warn, (app) => adoptProject(app, adopt, options));
  } else if (name === undefined) {
    throw new PaddockError(
      "usage",
      "The template has no name.",
      "Give one, as in `paddock template init web`.",
    );
  } else if (describe !== undefined) {
    const options = adoptOptions(context, flags);
    adoption = await withApp(host, warn, (app) => describeTemplate(app, name, describe, options));
  } else if (flags.dryRun || flags.runtime || flags.model || flags.agent) {
    const message = "--dry-run, --runtime, --model and --agent are only for a template that an agent writes.";
    throw new PaddockError("usage", message, "Add --adopt or --describe.");
  } else adoption = { status: "written", ...(await writeByHand(host, name, flags)) };

  if (flags.json) terminal.out.json(adoption);
  else if (adoption.status === "written") showWritten(terminal.out, adoption);
  else if (adoption.status === "proposed") terminal.out.line("Nothing was written.");
  else terminal.out.line(named(adoption.path), " is up to date. --force writes it again.");
  return adoption.status === "proposed" && !flags.dryRun ? declinedCode(context) : 0;
}

function adoptOptions(context: CommandContext, flags: TemplateInitFlags): AdoptOptions {
  const { terminal, signal } = context;
  const { runtime, model, agent, user, force, json, yes, dryRun } = flags;
  const canAsk = terminal.isInteractive && !json && !yes;
  // Said before the agent runs, which costs money.
  if (!canAsk && !yes && !dryRun) {
    throw new PaddockError(
      "usage",
      "Nobody is there to accept the agent's template.",
      "Pass --yes, or --dry-run.",
    );
  }
  const askLine = () => withQuestions(terminal.out, signal, (asker) => asker.askLine("Your answer:"));
  const transcript = json ? undefined : new TranscriptView(terminal);
  return {
    runtime,
    model,
    agent,
    user,
    force,
    signal,
    policyFiles: [],
    promptPerson: promptAtTerminal(context),
    answer: canAsk ? askLine : undefined,
    onEvent(event) {
      if (transcript && event.type !== "turn_started") transcript.show(event);
      else if (event.type === "notice" && event.level === "warning") terminal.warn(event.message);
    },
    onCopy: (copy) => showStudyCopy(terminal.err, copy),
    async accepts(proposal) {
      if (!json) showProposal(terminal.out, proposal);
      if (dryRun) return false;
      return yes || confirm(terminal.out, signal, "Write it?");
    },
  };
}

import { LIMITS } from "../../base/limits.ts";
import type { Model } from "../../models/model.ts";
import type { ExternalAgent } from "../../runtimes/external/lodging.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import { mountsOf, withKit } from "../../sessions/extension.ts";
import type { TurnContext } from "../../sessions/turn.ts";
import { withBorrowed, withSandbox } from "../../sessions/with-sandbox.ts";
import type { App } from "../app.ts";
import type { Job } from "./plan-run.ts";

/** What does a turn's work: Paddock's own loop with a model, or another agent. */
export type Worker = { model: Model } | { external: ExternalAgent };

export function meteredModelOf(worker: Worker): Omit<Model, "send"> | undefined {
  return "model" in worker ? worker.model : worker.external.model?.endpoint;
}

export function modelNameOf(worker: Worker): string | undefined {
  if ("model" in worker) return worker.model.name;
  return worker.external.model?.endpoint.name ?? worker.external.ownAccount?.model;
}

/** Returns the turn's answer. */
export function work(app: App, context: TurnContext, job: Job, briefings: string[] = []): Promise<string> {
  const outer = job.extensions.find(({ around }) => around);
  if (!outer?.around) return workWithin(app, context, job, briefings);
  return outer.around(context, ({ mounts, briefing }) => {
    const ready = { ...outer, mounts, around: undefined };
    const extensions = job.extensions.map((each) => (each === outer ? ready : each));
    return work(app, context, { ...job, extensions }, [...briefings, briefing]);
  });
}

async function workWithin(app: App, context: TurnContext, job: Job, briefings: string[]): Promise<string> {
  const { worker, agent, prepared, extensions } = job;
  const briefed = (own: string | undefined) =>
    briefings.length > 0 ? [own ?? [], briefings].flat().join("\n\n") : own;
  const { conversation } = job.history;
  const { recorder } = context.setup;
  if ("external" in worker) {
    const { opening } = job.options;
    const records = new AgentRecords(prepared.survey.project.stateFolder, context.log.sessionId);
    const parts = {
      ...worker.external,
      instructions: briefed(worker.external.instructions),
      conversation,
      records,
      extensions,
      transcripts: app.transcripts,
      extraArgs: [...worker.external.extraArgs, ...(opening?.args ?? [])],
      isInteractive: opening !== undefined,
      isChat: job.options.chat !== undefined,
    };
    if (opening) {
      const { runOpen } = await import("../../sessions/open-turn.ts");
      await runOpen(context, parts, opening.loan);
      return "";
    }
    const { runExternal } = await import("../../sessions/external-turn.ts");
    return runExternal(context, parts, app.config.agent_silence_seconds ?? LIMITS.defaultAgentSilenceSeconds);
  }
  const parts = {
    chat: job.options.chat,
    model: worker.model,
    conversation,
    agentInstructions: briefed(agent.definition.instructions),
    onReply: recorder?.add.bind(recorder),
  };
  if (parts.chat?.compaction) {
    const { runCompaction } = await import("../../runtimes/native/native.ts");
    await runCompaction({ ...context, ...parts });
    return "";
  }
  await context.gate.questions.begin();
  const loopIn = async (sandbox: Sandbox) => {
    // Loaded only now, while the guest starts.
    const { runNative } = await import("../../runtimes/native/native.ts");
    return withKit({ ...context, sandbox }, extensions, (kit) =>
      runNative({ ...context, ...parts, sandbox, kit }),
    );
  };
  if (job.sandbox) return withBorrowed(context, job.sandbox, loopIn);
  return withSandbox(context, loopIn, { mounts: mountsOf(extensions) });
}

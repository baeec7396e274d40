// Runs as a person at the host starts and resumes them.
import type { Prompt } from "../../approvals/asking.ts";
import { PaddockError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { asProblem } from "../../base/problem.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import { loadBundle } from "../../workflows/definition/load.ts";
import type { MakeDecider } from "../../workflows/embedded/decider.ts";
import type { RunRecord, RunTerms } from "../../workflows/embedded/records.ts";
import type { ApplyReport } from "../../workspace/apply/apply.ts";
import { findProject, type Project, projectOfSession } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { hasTemporal } from "../engine/has-temporal.ts";
import { loadPolicy } from "../policy/load.ts";
import { applyAtEnd } from "../review/apply-at-end.ts";
import { holdSoon, stagedWorkOf } from "../review/choose-work.ts";
import { recoverProject } from "../review/recovery.ts";
import type { RunContext, RunSetting } from "./context.ts";
import { createRun } from "./create.ts";
import { driveRun } from "./drive.ts";
import { type ResumeOptions, resumeHeld } from "./resume.ts";
import { resumptionOf } from "./resumption.ts";
import { findRun } from "./runs.ts";
import { loadStepAgent } from "./steps/run-files.ts";

export interface TermFlags {
  policyFiles: readonly string[];
  max_cost_usd?: number;
  max_tokens?: number;
  onAsk?: "wait" | "deny";
  apply?: { accept: readonly string[] };
}

export interface LocalOptions extends TermFlags, Pick<RunContext, "sandbox" | "onEvent"> {
  signal: AbortSignal;
  promptPerson?: Prompt;
  /** Stays however long the run waits. */
  wait?: boolean;
  /** Applies its changes if it completes. */
  apply?: { accept: readonly string[]; onReport(report: ApplyReport): void };
  /** This process has the run, and has yet to work on it. */
  onHeld?(context: RunContext): Promise<void>;
}

export class HeldElsewhere extends PaddockError {
  constructor(id: string) {
    const remedy = `Follow it with \`paddock workflow status ${id} --watch\`.`;
    super("failed", `Another process is working on run ${id}.`, remedy);
  }
}

const NO_TERMS: RunTerms = { policy_files: [], caps: {} };

/** A workflow file, or one of the project's by name, as it would run here. */
export async function localSetting(
  app: App,
  nameOrPath: string,
  options: TermFlags & Pick<RunSetting, "sandbox">,
): Promise<RunSetting> {
  const project = findProject(app.host);
  await recoverProject(app, project);
  return {
    app,
    project,
    bundle: await loadBundle(app.host, project.root, nameOrPath),
    terms: await tightened(app, project, NO_TERMS, options),
    sandbox: options.sandbox,
    findAgent: (name) => loadStepAgent(app.host, project.root, name),
  };
}

export async function runLocally(
  setting: RunSetting,
  request: { id?: string; inputs: JsonObject },
  options: LocalOptions,
): Promise<TurnEnd> {
  const { onEvent } = options;
  return withEngine(setting.app, async (decide) => {
    const session = await createRun(setting, { ...request, onEvent });
    try {
      const context = { ...setting, session, onEvent };
      const run = await findRun(setting.app, session.id);
      await options.onHeld?.(context);
      return await driveRun(context, run, {
        ...driving(options),
        decide,
        conclude: () => conclude(context, options),
      });
    } finally {
      await session.release();
    }
  });
}

export async function resumeLocally(
  app: App,
  idOrPrefix: string,
  options: LocalOptions & { retry?: boolean },
): Promise<TurnEnd> {
  const run = await findRun(app, idOrPrefix);
  if (!(await resumptionOf(app, run)).mayResume) {
    throw new PaddockError(
      "usage",
      `Run ${run.id} was started through the API or the SDK, in the project ${run.tenant}.`,
      "It is carried on there. `paddock workflow status`, `signal` and `cancel` do work on it.",
    );
  }
  const project = projectOfSession(app.host, run);
  const tighten = (terms: RunTerms) => tightened(app, project, terms, options);
  return withEngine(app, (decide) => takeUp(app, run, { ...options, tighten, decide }));
}

export async function takeUp(
  app: App,
  run: RunRecord,
  options: LocalOptions & Pick<ResumeOptions, "retry" | "tighten" | "decide">,
): Promise<TurnEnd> {
  const owner = await ownerOf(app, run, options);
  const session = await holdSoon(app, run.id).catch((error) => {
    throw asProblem(error).code === "busy" ? new HeldElsewhere(run.id) : error;
  });
  try {
    return await resumeHeld(app, session, {
      ...options,
      ...driving(options),
      findAgent: owner.findAgent,
      async admit(context) {
        await owner.admit?.(context);
        await options.onHeld?.(context);
      },
      conclude: (context) => conclude(context, options),
    });
  } finally {
    await session.release();
  }
}

/** With Temporal, the command is the worker of its own run: its files, flags and terminal are here. */
async function withEngine<T>(app: App, use: (decide?: MakeDecider) => Promise<T>): Promise<T> {
  if (!hasTemporal(app)) return use();
  const shifts = await (await import("../engine/runs/open-shifts.ts")).openOwnShifts(app);
  return use(shifts.decide).finally(shifts.close);
}

/** A run of a server's project has that project's agents and bounds, wherever it is resumed. */
async function ownerOf(
  app: App,
  run: RunRecord,
  { sandbox }: LocalOptions,
): Promise<Pick<ResumeOptions, "findAgent" | "admit">> {
  if (run.tenant === null) return { findAgent: (name) => loadStepAgent(app.host, run.project, name) };
  if (!sandbox) {
    const message = `--no-sandbox is refused: run ${run.id} belongs to a server's project, ${run.tenant}.`;
    throw new PaddockError("refused", message, "Run without --no-sandbox.");
  }
  return (await import("./as-served.ts")).asServed(app, run);
}

async function conclude(
  { app, project, session }: RunContext,
  { apply, signal }: LocalOptions,
): Promise<void> {
  if (!apply) return;
  const work = await stagedWorkOf(app, project, session);
  await applyAtEnd(work, { accept: apply.accept, signal, log: session.log }, apply.onReport);
}

function driving({ signal, promptPerson, wait }: LocalOptions) {
  const lingerMs = wait ? Number.POSITIVE_INFINITY : LIMITS.lingerSeconds * 1000;
  return { signal, promptPerson, lingerMs, ifStopped: "paused" as const };
}

/** Policy files add up. A cap that a flag sets holds until that flag sets another, as in a session. */
async function tightened(app: App, project: Project, terms: RunTerms, flags: TermFlags): Promise<RunTerms> {
  const { max_cost_usd, max_tokens, onAsk } = flags;
  const asked = { max_cost_usd, max_tokens, policyFiles: [...terms.policy_files, ...flags.policyFiles] };
  const { policyFiles } = await loadPolicy(app, project, asked);
  const caps = {
    max_cost_usd: max_cost_usd ?? terms.caps.max_cost_usd,
    max_tokens: max_tokens ?? terms.caps.max_tokens,
  };
  const apply = flags.apply && { accept: [...flags.apply.accept] };
  return { ...terms, policy_files: policyFiles, caps, on_ask: onAsk ?? terms.on_ask, apply };
}

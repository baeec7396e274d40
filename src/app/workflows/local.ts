// Runs as a person at the host starts and resumes them.
import { loadAgent } from "../../agents/agent.ts";
import type { Prompt } from "../../approvals/asking.ts";
import type { JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import { loadBundle } from "../../workflows/definition/load.ts";
import type { RunTerms } from "../../workflows/embedded/records.ts";
import { findProject, type Project, projectOfSession } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../load-policy.ts";
import { recoverProject } from "../recovery.ts";
import type { RunContext, RunSetting } from "./context.ts";
import { createRun } from "./create.ts";
import { driveRun } from "./drive.ts";
import { resumeRun } from "./resume.ts";
import { findRun } from "./runs.ts";

export interface TermFlags {
  policyFiles: readonly string[];
  max_cost_usd?: number;
  max_tokens?: number;
  onAsk?: "wait" | "deny";
}

export interface LocalOptions extends TermFlags, Pick<RunContext, "sandbox" | "onEvent"> {
  signal: AbortSignal;
  promptPerson?: Prompt;
  /** Stays however long the run waits. */
  wait?: boolean;
  conclude?(context: RunContext): Promise<void>;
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
    findAgent: (name) => loadAgent(app.host, project.root, name),
  };
}

export async function runLocally(
  setting: RunSetting,
  request: { id?: string; inputs: JsonObject },
  options: LocalOptions,
): Promise<TurnEnd> {
  const { onEvent, conclude } = options;
  const session = await createRun(setting, { ...request, onEvent });
  try {
    const context = { ...setting, session, onEvent };
    const run = await findRun(setting.app, session.id);
    return await driveRun(context, run, {
      ...driving(options),
      conclude: conclude && (() => conclude(context)),
    });
  } finally {
    await session.release();
  }
}

export async function resumeLocally(
  app: App,
  idOrPrefix: string,
  options: LocalOptions & { retry?: boolean },
) {
  const run = await findRun(app, idOrPrefix);
  const project = projectOfSession(app.host, run);
  return resumeRun(app, run.id, {
    ...options,
    ...driving(options),
    tighten: (terms) => tightened(app, project, terms, options),
    findAgent: (name) => loadAgent(app.host, project.root, name),
  });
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
  return { ...terms, policy_files: policyFiles, caps, on_ask: onAsk ?? terms.on_ask };
}

import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { widenCuts } from "../../base/redaction/cuts.ts";
import { clipMiddle } from "../../base/wording.ts";
import type { ToolAction } from "../../gate/action.ts";
import { judgedScript } from "../../policy/shell/parts.ts";
import { killedNote } from "../../sandbox/resources/killed.ts";
import type { Placement } from "../../sessions/placement.ts";
import { Session } from "../../sessions/session.ts";
import { runTurn, type TurnContext } from "../../sessions/turn.ts";
import { withSandbox } from "../../sessions/with-sandbox.ts";
import { LAYER_PLACE, requireMounting, stepCount, stepsOf, withVariables } from "../../templates/layer.ts";
import { printedText } from "../../tools/shell.ts";
import { findProject, type Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { scriptVariables } from "../secrets/variables.ts";
import { askingOfExec } from "../turn/asking.ts";
import { announce, governTurn } from "../turn/begin-turn.ts";
import { prepare, type TurnOptions } from "../turn/preparation.ts";
import { recordingRefusal } from "../turn/refusals.ts";
import { whileItFits } from "../workspaces/clone.ts";
import { findTemplate, type LoadedTemplate, loadTemplate } from "./find.ts";
import { hidingProject } from "./hiding.ts";
import { buildImage, imageOf, newImageName, recordImage, removeImage } from "./images.ts";
import { isBuilt, makeLayer } from "./layers.ts";

/** How much of the end of its output a failed step's error quotes. */
const QUOTED_CHARACTERS = 2000;
const NOTHING_KEPT = "Nothing of the build was kept.";

interface Step {
  number: number;
  of: number;
  command: string;
}

export interface BuildOptions
  extends Pick<TurnOptions, "policyFiles" | "signal" | "onEvent" | "promptPerson"> {
  force?: boolean;
  onStep(step: Step): void;
}

export interface BuildReport {
  name: string;
  hash: string;
  cached: boolean;
  steps: number;
}

export async function buildTemplate(app: App, name: string, options: BuildOptions): Promise<BuildReport> {
  requireMounting(name);
  const template = await loadTemplate(app.host, findTemplate(app.host, findProject(app.host), name));
  const steps = stepCount(template);
  const cached = !options.force && isBuilt(template);
  if (!cached) {
    const earlier = imageOf(template);
    const made = template.dockerfile && newImageName(template);
    const fill = async (draft: string, scratch: string) => {
      // The cache is new, so nothing that an agent left in a project's can reach the layer.
      const root = template.pinned?.root ?? draft;
      const project = { root, name: root, stateFolder: join(scratch, "state") };
      if (steps > 0) await runSteps(app, project, { template, draft, image: made ?? earlier }, options);
      if (made) recordImage(draft, made);
    };
    try {
      await makeLayer(app.host, template, { fill, replaces: options.force });
    } finally {
      // Of the earlier image and the new one, the layer now names one.
      const unused = made === imageOf(template) ? earlier : made;
      if (made && unused) await removeImage(app.host, unused, template.pinned?.root);
    }
  }
  return { name, hash: template.hash, cached, steps };
}

interface Build {
  template: LoadedTemplate;
  draft: string;
  /** What the steps run on. With a Dockerfile, the first step makes it. */
  image: string | undefined;
}

/** One turn, whose sandbox has the draft and no project. `project` only chooses the policy. */
async function runSteps(app: App, project: Project, build: Build, options: BuildOptions): Promise<void> {
  const { template, draft, image } = build;
  const about = { project: template.pinned?.root ?? template.path };
  const env = await scriptVariables(app, template.value.env ?? {}, []);
  const prepared = await recordingRefusal(app, about, () =>
    prepare(app, project, { ...options, env: [], publish: [], sandbox: true, image }),
  );
  const view = template.pinned ? hidingProject(project.root, prepared.view) : prepared.view;
  const title = `template build ${template.name}`;
  const session = await Session.create(app, { ...about, kind: "command", title });
  try {
    session.log.subscribe(options.onEvent);
    await governTurn(session, prepared.policy);
    const setup = {
      ...prepared,
      ...termsOf(app, draft, options),
      session,
      cwd: project.root,
      view: withVariables(view, env),
    };
    const { error } = await runTurn(setup, {
      async perform(context) {
        announce(app, setup, { prompt: `${title} (${template.hash})` });
        await takeSteps(context, { ...build, env }, options.onStep);
        return { text: "", outputs: {} };
      },
    });
    if (error?.kind === "cancelled") throw new PaddockError(error.kind, error.message, NOTHING_KEPT);
    if (error) throw error;
  } finally {
    await session.release();
  }
}

function termsOf(app: App, draft: string, options: BuildOptions) {
  const placement: Placement = {
    path: LAYER_PLACE,
    open: (start) =>
      start({ mounts: [{ kind: "bind", target: LAYER_PLACE, source: draft, writable: true }] }),
    close: async () => {},
  };
  const seconds = LIMITS.templateBuildSeconds;
  const error = new PaddockError("limit", `The build took over ${seconds} s.`, "Give it less to do.");
  const connection = { denyBecause: "a build cannot wait for it, so add the host to network.allow" };
  const asking = { ...askingOfExec(app, options), connection };
  return {
    mode: "in_place" as const,
    placement,
    asking,
    signal: options.signal,
    timeLimit: { seconds, error },
  };
}

async function takeSteps(
  context: TurnContext,
  { template, draft, image, env }: Build & { env: object },
  onStep: BuildOptions["onStep"],
): Promise<void> {
  const { dockerfile: instructions } = template;
  const commands = stepsOf(template.value);
  const of = stepCount(template);
  let number = 0;
  const take = (command: string, run: Run) => {
    const step = { number: ++number, of, command };
    onStep(step);
    return runStep(context, step, env, run);
  };
  if (instructions && image) {
    const { survey, policy, signal } = context;
    const build = { template, image, instructions, draft, projectRoot: survey.project.root, policy, signal };
    // The rules judge what it will run, as well as that it is built.
    const runs = instructions.filter(({ name }) => name === "RUN").map(({ rest }) => rest);
    await take(["podman build .", ...runs].join("\n"), () => buildImage(survey.host, build));
  }
  if (commands.length === 0) return;
  await withSandbox(context, async (sandbox) => {
    const bounds = {
      timeoutMs: 2 * LIMITS.templateBuildSeconds * 1000,
      outputBytesMax: LIMITS.commandOutputBytes,
    };
    for (const command of commands) {
      const run = async () => {
        const answer = await sandbox.request("run", {
          argv: [sandbox.shell, "-e", "-c", "--", command],
          ...bounds,
        });
        return { exitCode: answer.exitCode, output: widenCuts(printedText(answer), context.log.redactor) };
      };
      await whileItFits(draft, take(command, run)).catch(asTooLargeBuild);
    }
  });
}

function asTooLargeBuild(error: unknown): never {
  if (!(error instanceof Problem) || error.code !== "too_large") throw error;
  const remedy = `Put the largest parts in an image. ${NOTHING_KEPT}`;
  throw new PaddockError("limit", error.message, remedy);
}

type Run = () => Promise<{ exitCode: number; output: string }>;

async function runStep(context: TurnContext, step: Step, env: object, run: Run): Promise<void> {
  const { command } = step;
  const action: ToolAction = {
    kind: "tool",
    ...judgedScript({ script: command, env }),
    callId: `call_${newId()}`,
    input: { command },
    summary: command,
  };
  let exitCode: number | undefined;
  const result = await context.gate.perform(action, async () => {
    const ran = await run();
    exitCode = ran.exitCode;
    const output = clipMiddle(context.log.redactor.text(ran.output), LIMITS.commandOutputBytes);
    return { outcome: exitCode === 0 ? "done" : "failed", output, summary: `exit code ${exitCode}` };
  });
  context.signal.throwIfAborted();
  if (exitCode === 0) return;
  const which = `Step ${step.number} of ${step.of}`;
  const output = context.log.redactor.text(result?.output ?? "").trim();
  const lastWords = output.slice(-QUOTED_CHARACTERS).toWellFormed();
  if (exitCode === undefined) {
    const remedy = `Change the step, or the rule. ${NOTHING_KEPT}`;
    throw new PaddockError("refused", `${which} was not run. ${lastWords}`, remedy);
  }
  throw new PaddockError(
    "failed",
    `${which} exited with code ${exitCode}${lastWords ? `: ${lastWords}` : "."}`,
    killedNote(context.policy.resources, exitCode) ?? `Correct it and build again. ${NOTHING_KEPT}`,
  );
}

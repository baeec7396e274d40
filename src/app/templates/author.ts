import { existsSync } from "node:fs";
import { join } from "node:path";
import { readDraft } from "../../adopt/draft.ts";
import { answeredNote, DRAFT_FOLDER, fullPrompt, rejectedNote } from "../../adopt/prompts.ts";
import { type Agent, loadAgent } from "../../agents/agent.ts";
import { PaddockError, withRemedy } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Session } from "../../sessions/session.ts";
import type { Template } from "../../templates/template.ts";
import type { Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import type { RunOptions } from "../turn/plan-run.ts";
import { planJob } from "../turn/plan-run.ts";
import { runJob } from "../turn/run-job.ts";
import { hidingProject } from "./hiding.ts";

export interface AuthorOptions
  extends Pick<RunOptions, "runtime" | "model" | "policyFiles" | "signal" | "onEvent" | "promptPerson"> {
  agent?: string;
  /** Gets a person's answer to the question that the agent has just ended its turn with. */
  answer?(): Promise<string | undefined>;
}

interface Desk {
  /** A scratch folder, which is all that the agent works in. */
  workspace: Project;
  /** The real project, which it must not see. */
  original: Project | undefined;
  agent: Agent;
  task: string;
}

/** Without what it has for work on the project itself. Its policy, its list of tools and its hooks still bind it. */
export async function loadAuthor({ host }: App, project: Project, name: string | undefined): Promise<Agent> {
  const agent = await loadAgent(host, project.root, name);
  const { template, mcp_servers, http_tools, plugins, bucket_folders, ...kept } = agent.definition;
  if (kept.mode === "read_only") {
    const message = `The agent "${agent.name}" is read-only, so it cannot write a template.`;
    throw new PaddockError("usage", message, "Name another with --agent.");
  }
  // A child would have a sandbox of its own, from which nothing hides the real project.
  return { ...agent, definition: { ...kept, agents: [], skills: [] } };
}

/** Has an agent write a template, until one is valid. Each turn is a new session, so that no runtime need resume. */
export async function authorTemplate(app: App, desk: Desk, options: AuthorOptions): Promise<Template> {
  const { root } = desk.workspace;
  const folder = join(root, DRAFT_FOLDER);
  const notes: string[] = [];
  let problem = "It only asked questions.";
  for (let turn = 0; turn < LIMITS.adoptTurns; turn++) {
    const prompt = fullPrompt(desk.task, notes, options.answer !== undefined);
    const reply = await takeTurn(app, desk, { ...options, prompt });
    if (options.answer && !existsSync(folder)) {
      const answer = await options.answer();
      if (answer === undefined)
        throw new PaddockError("cancelled", "There was no answer.", "Nothing was written.");
      notes.push(answeredNote(reply, answer));
      continue;
    }
    try {
      return readDraft(folder, app.redactor);
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      problem = withRemedy(error).replaceAll(`${root}/`, "");
      notes.push(rejectedNote(problem));
    }
  }
  const message = `The agent wrote no valid template in ${LIMITS.adoptTurns} turns. ${problem}`;
  throw new PaddockError("failed", message, "Nothing was written. Try another model, or write it by hand.");
}

async function takeTurn(
  app: App,
  { workspace, original, agent }: Desk,
  turn: AuthorOptions & { prompt: string },
) {
  const onAsk = turn.promptPerson ? undefined : "deny";
  const fixed = { agent, env: [], publish: [], sandbox: true, apply: false, accept: [] };
  const job = await planJob(app, workspace, undefined, { ...turn, ...fixed, mode: "in_place", onAsk });
  const { prepared } = job;
  prepared.cwd = workspace.root;
  // Nobody can trust the copy of the project's policy, so a warning that says to would mislead.
  const ignoredGrants = prepared.policy.ignoredGrants.filter((text) => !text.startsWith(workspace.root));
  prepared.policy = { ...prepared.policy, ignoredGrants };
  if (original) prepared.view = hidingProject(original.root, prepared.view);
  const session = await Session.create(app, {
    project: workspace.root,
    kind: "agent",
    title: "Write a template",
  });
  try {
    const { error, result } = await runJob(app, session, job, { chargedTo: original });
    if (error) throw new PaddockError(error.kind, error.message, "Nothing was written.", { cause: error });
    return result.text;
  } finally {
    await session.release();
  }
}

import { type Agent, loadAgent } from "../../agents/agent.ts";
import type { Host } from "../../base/host.ts";
import type { WorkspaceMode } from "../../events/schema.ts";
import type { JudgedCall, Terms } from "../../gate/decide.ts";
import { destinationOf } from "../../policy/network/rules.ts";
import type { Policy } from "../../policy/policy.ts";
import { isProposalTool } from "../../policy/proposal-tools.ts";
import { toolNamed } from "../../tools/tools.ts";
import { isWorkable, type Project } from "../../workspace/project.ts";
import { rulesFor, type Survey, surveyProject } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "./load.ts";

export interface SituationOptions {
  policyFiles: readonly string[];
  /** `null` is none at all, not even the default one, as under `exec`. */
  agent?: string | null;
  mode?: WorkspaceMode;
  cwd?: string;
}

/** What a run would be under, if one started now. */
export interface Situation {
  host: Host;
  project: Project;
  policy: Policy;
  agent: Agent | undefined;
  /** There is none in a folder that cannot be a project. */
  survey: Survey | undefined;
  terms: Terms;
}

/** A server's project needs the store too. */
type HostOrApp = Pick<App, "host"> & Partial<Pick<App, "store">>;

export async function situationOf(
  app: HostOrApp,
  project: Project,
  options: SituationOptions,
): Promise<Situation> {
  const agent = options.agent === null ? undefined : await loadAgent(app.host, project.root, options.agent);
  return situationWith(app, project, agent, options);
}

/** For an agent that has been found already. */
export async function situationWith(
  app: HostOrApp,
  project: Project,
  agent: Agent | undefined,
  options: Omit<SituationOptions, "agent">,
): Promise<Situation> {
  const { host } = app;
  const { policy, runFiles } = await loadPolicy(app, project, options, agent);
  const survey = isWorkable(host, project) ? await surveyProject(host, project, policy, runFiles) : undefined;
  const workspace: Terms["workspace"] = {
    path: project.root,
    cwd: options.cwd ?? host.cwd,
    mode: agent?.definition.mode === "read_only" ? "read_only" : (options.mode ?? "staged"),
    sandboxed: true,
    rules: survey?.scan.rules ?? rulesFor(project.root, host, project, policy),
  };
  return {
    host,
    project,
    policy,
    agent,
    survey,
    terms: { policy, agentTools: agent?.definition.tools, workspace },
  };
}

/** A call as the gate would see it. `input` has the tool's own field names, and may lack any of them. */
export function callOf(name: string, input: unknown): JudgedCall {
  const { path, url, command, argv } = (input ?? {}) as Record<string, unknown>;
  const destination = name === "web_fetch" && typeof url === "string" ? destinationOf(url) : undefined;
  const words = Array.isArray(argv) ? argv.map(String) : undefined;
  const script = typeof command === "string" ? command : words;
  return {
    name,
    effect: isProposalTool(name) ? "acts" : (toolNamed(name)?.effect ?? (destination ? "connects" : "runs")),
    path: typeof path === "string" ? path : undefined,
    command: name === "shell" ? script : undefined,
    destination,
  };
}

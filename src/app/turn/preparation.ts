import type { Agent } from "../../agents/agent.ts";
import { pathFolders } from "../../base/programs.ts";
import type { EventListener } from "../../events/event-log.ts";
import type { Credential } from "../../gateway/credentials/keyring.ts";
import type { Publication } from "../../gateway/network.ts";
import { policyBeneath } from "../../policy/inherit.ts";
import { type LimitFlags, type Policy, requireSandbox } from "../../policy/policy.ts";
import type { Backend } from "../../sandbox/backend.ts";
import { confine } from "../../sandbox/resources/confine.ts";
import { unsandboxed } from "../../sandbox/unsandboxed.ts";
import type { HostView } from "../../sandbox/view/view.ts";
import { type Project, requireWorkable } from "../../workspace/project.ts";
import { surroundings } from "../../workspace/surroundings.ts";
import { type Survey, surveyProject } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { sandboxVariables, withoutValues } from "../secrets/variables.ts";
import type { TemplateInUse } from "../templates/use.ts";
import type { AskOptions } from "./asking.ts";
import { chooseBackend } from "./choose-backend.ts";

/** What `run` and `exec` both take. */
export interface TurnOptions extends LimitFlags, AskOptions {
  policyFiles: readonly string[];
  /** More files that govern it, beside those and its agent's. */
  governing?: readonly string[];
  /** `NAME=VALUE`, or `NAME` for the host's value. */
  env: readonly string[];
  publish: readonly Publication[];
  sandbox: boolean;
  /** By name, in place of its agent's. */
  template?: string;
  /** For the build of a template that has one. */
  image?: string;
  signal: AbortSignal;
  onEvent: EventListener;
  lineage?: Lineage;
}

/** What a child agent is planned beneath. */
export interface Lineage {
  above: Preparation;
  /** A child of the turn's own agent is at 1. */
  depth: number;
  /** Where an agent above it has hooks around calls, which bind its calls too. */
  hookedIn: string | undefined;
  /** The `tools` of each of those hooks. */
  hookedTools: ReadonlyArray<readonly string[]>;
  /** Shared by all that the turn can reach. */
  planned: { count: number };
}

/** All that can be settled, and refused, before a session exists. */
export interface Preparation {
  policy: Policy;
  policyFiles: string[];
  /** The files that govern this turn, beside those that govern any. */
  governing: string[];
  cwd: string;
  backend: Backend;
  env: Record<string, string>;
  /** Without their values, which may be secret. */
  envFlags: string[];
  survey: Survey;
  view: HostView;
  warnings: string[];
  publish: readonly Publication[];
  credentials: readonly Credential[];
  template?: Pick<TemplateInUse, "name" | "hash" | "ports">;
}

export async function prepare(
  app: App,
  project: Project,
  options: TurnOptions,
  agent?: Agent,
): Promise<Preparation> {
  const { host } = app;
  requireWorkable(host, project);
  const above = options.lineage?.above;
  const loaded = above ? inherited(above, agent) : await loadPolicy(app, project, options, agent);
  const template = await templateOf(app, project, options, agent, loaded.policy);
  const policy = template?.policy ?? loaded.policy;
  const env = await sandboxVariables(app, options.env, agent);
  const credentials = options.sandbox ? await credentialsOf(app, project, policy) : [];
  const bare = options.sandbox
    ? await chooseBackend(host, policy, {
        projectRoot: project.root,
        image: template?.image ?? options.image,
      })
    : unsandboxed;
  requireSandbox(policy, bare.strength);
  const { backend, warnings } = await confine(bare, policy.resources, host);
  const governing = above?.governing ?? [...loaded.runFiles, ...(options.governing ?? [])];
  // A child with no file rules of its own sees the project as its parent does.
  const same = agent?.layer?.rules.files ? undefined : above;
  const sameView = above?.template?.name === template?.name ? same?.view : undefined;
  // The view is worked out while git answers the survey.
  const [survey, view] = await Promise.all([
    same?.survey ?? surveyProject(host, project, policy, governing),
    sameView ??
      Promise.resolve()
        .then(() => surroundings({ host, project, policy }))
        .then((plain) => template?.addTo(plain) ?? plain),
  ]);
  return {
    policy,
    policyFiles: loaded.policyFiles,
    governing,
    cwd: host.cwd,
    backend,
    env,
    envFlags: withoutValues(options.env),
    survey,
    warnings,
    publish: options.publish,
    credentials,
    template: template && { name: template.name, hash: template.hash, ports: template.ports },
    view: options.sandbox || same ? view : onHost(view, app),
  };
}

/** A child reads no policy file: it is under its parent's policy, and its own agent's layer. */
function inherited({ policy, policyFiles }: Preparation, agent: Agent | undefined) {
  return { policy: policyBeneath(policy, agent?.layer), policyFiles, runFiles: [] };
}

async function credentialsOf(app: App, project: Project, policy: Policy): Promise<Credential[]> {
  if (policy.credentials.length === 0) return [];
  const { planCredentials } = await import("../secrets/credentials.ts");
  return planCredentials(app, project, policy);
}

/** A child agent with none of its own works in its parent's. */
async function templateOf(
  app: App,
  project: Project,
  options: TurnOptions,
  agent: Agent | undefined,
  policy: Policy,
) {
  const { lineage, sandbox } = options;
  const own = agent?.definition.template;
  const name = lineage ? (own ?? lineage.above.template?.name) : (options.template ?? own);
  if (name === undefined) return undefined;
  const { useTemplate } = await import("../templates/use.ts");
  return useTemplate(app, project, name, { policy, sandbox });
}

/** Without a sandbox the variables are still built from nothing, but must name real places. */
function onHost({ env }: HostView, { host }: App): HostView {
  const { XDG_CACHE_HOME: _cache, npm_config_cache: _npmCache, GIT_CONFIG_SYSTEM: _git, ...portable } = env;
  return {
    mounts: [],
    env: { ...portable, HOME: host.userHome, PATH: [...pathFolders(host.env), env.PATH].join(":") },
  };
}

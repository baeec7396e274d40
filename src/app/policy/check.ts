import { join } from "node:path";
import { type Agent, projectAgentFiles, readAgent } from "../../agents/agent.ts";
import { PaddockError, withRemedy } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { type EffectiveRule, effectiveRules, hostRules } from "../../policy/effective.ts";
import { grantsOf, ignored, ignoredGrants, overriddenLists } from "../../policy/grants.ts";
import { RUNTIME_NAMES, type RuntimeName } from "../../policy/model-rules.ts";
import { listsOf } from "../../policy/network/lists.ts";
import type { Layer, Policy } from "../../policy/policy.ts";
import { findProject, type Project } from "../../workspace/project.ts";
import { requireFit } from "../agents/fit.ts";
import { judgeRuntime } from "../agents/runtime-rules.ts";
import { findChildren } from "../children/find.ts";
import { loadConfig } from "../config.ts";
import { unreachableOf } from "../extensions/remote-grants.ts";
import { troublesOfCode } from "./check-code.ts";
import { idleCredentials } from "./credentials.ts";
import { idleRules, misnamedPolicies } from "./idle-rules.ts";
import { policyWarnings } from "./in-force.ts";
import { obstaclesTo } from "./obstacles.ts";
import { type SituationOptions, situationOf } from "./situation.ts";
import { trackedAndDenied } from "./tracked.ts";

export type CheckedFile = Pick<Layer, "kind" | "file" | "standing" | "distrust" | "shared">;

export interface RefusedRuntime {
  name: RuntimeName;
  reason: string;
  source: string;
}

export interface PolicyCheck {
  project: string;
  layers: CheckedFile[];
  /** The project's agent files. Their rules hold only for their own runs. */
  agents: CheckedFile[];
  rules: EffectiveRule[];
  /** The runtimes that a run would refuse. */
  refused_runtimes: RefusedRuntime[];
  /** Whether the rules let a run start on this machine. If not, the warnings say why. */
  can_run: boolean;
  warnings: string[];
}

/** Reads all that a run would, so a bad file fails here just as it would there. */
export async function checkPolicy(host: Host, options: SituationOptions): Promise<PolicyCheck> {
  const project = findProject(host);
  const { policy, agent, survey, terms } = await situationOf({ host }, project, options);
  const config = await loadConfig(host);
  const agents: CheckedFile[] = [];
  const warnings = [...policyWarnings(policy), ...cappedHosts(policy), ...overriddenLists(policy.layers)];
  warnings.push(...idleCredentials(policy));
  warnings.push(...policy.layers.flatMap((layer) => idleRules(layer, config)));
  warnings.push(...[host.home, join(project.root, ".paddock")].flatMap(misnamedPolicies));
  for (const file of projectAgentFiles(project.root)) {
    const { standing, distrust, layer } = await readAgent(file, host, project.root);
    agents.push({ kind: "agent", file, standing, distrust });
    if (layer) warnings.push(...ignoredGrants([...policy.layers, layer]), ...idleRules(layer, config));
  }
  const refused = refusedRuntimes(policy, agent);
  const own = refused.find(({ name }) => name === agent?.definition.runtime);
  if (own) warnings.push(`The agent "${agent?.name}" cannot run: ${own.reason} (${own.source}).`);
  if (agent) {
    warnings.push(
      ...(await misfit(agent, host, project)),
      ...unreachableOf(policy, agent.definition),
      ...(await troublesOfCode({ app: { host }, agent, project }, terms)),
    );
  }
  if (survey) warnings.push(...(await trackedAndDenied(survey)));
  const obstacles = await obstaclesTo(policy, host, project);
  for (const obstacle of obstacles) {
    warnings.push(`${obstacle.stopsRuns ? "No run can start here: " : ""}${withRemedy(obstacle)}`);
  }
  return {
    project: project.root,
    layers: policy.layers.map(({ kind, file, standing, distrust, shared }) => ({
      kind,
      file,
      standing,
      distrust,
      shared,
    })),
    agents,
    rules: effectiveRules(policy),
    refused_runtimes: refused,
    can_run: !obstacles.some(({ stopsRuns }) => stopsRuns),
    warnings: [...new Set(warnings)],
  };
}

export function refusedRuntimes(policy: Policy, agent: Agent | undefined): RefusedRuntime[] {
  return RUNTIME_NAMES.flatMap((name) => {
    const ruling = judgeRuntime(policy, name, agent);
    return ruling.verdict === "allow" ? [] : [{ name, reason: ruling.reason, source: ruling.source }];
  });
}

async function misfit(agent: Agent, host: Host, project: Project): Promise<string[]> {
  try {
    requireFit(agent.definition.runtime ?? "native", agent, {});
    if (agent.definition.agents) await findChildren(host, project, agent);
    return [];
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    return [`The agent "${agent.name}" cannot run: ${withRemedy(error)}`];
  }
}

function cappedHosts(policy: Policy): string[] {
  const { cap } = listsOf(policy);
  if (!cap) return [];
  const inForce = new Set(
    (["allow", "ask"] as const).flatMap((name) =>
      hostRules(policy, name).map(({ value }) => `network.${name} ${value}`),
    ),
  );
  return policy.layers
    .filter(({ standing }) => standing)
    .flatMap((layer) =>
      ignored(
        grantsOf(layer).filter(
          ({ key, value }) => /^network\.(allow|ask)$/.test(key) && !inForce.has(`${key} ${value}`),
        ),
        `the administrator's lists (${cap}) alone say which hosts are allowed or asked about.`,
      ),
    );
}

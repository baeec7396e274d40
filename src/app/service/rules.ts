// What a project's sessions would be under, if one started now.

import { isAbsolute } from "node:path";
import type { Caller } from "../../access/roles.ts";
import { LOCAL_TENANT } from "../../access/tenants.ts";
import { type Agent, DEFAULT_AGENT } from "../../agents/agent.ts";
import { dayOf } from "../../base/day.ts";
import { Problem } from "../../base/problem.ts";
import { sumUsage } from "../../budget/report.ts";
import { sessionAccount } from "../../gate/accounts.ts";
import { effectiveRules } from "../../policy/effective.ts";
import { isManaged } from "../../policy/load.ts";
import type { Layer } from "../../policy/policy.ts";
import { type Project, projectOfSession } from "../../workspace/project.ts";
import { requireNamedModel } from "../access/tenant-rules.ts";
import { workspacePath } from "../api/workspace-path.ts";
import type { App } from "../app.ts";
import { refusedRuntimes } from "../policy/check.ts";
import { type Cited, explainIn } from "../policy/explain.ts";
import { policyWarnings } from "../policy/in-force.ts";
import { loadPolicy } from "../policy/load.ts";
import { type Question, questionOf } from "../policy/question.ts";
import { situationWith } from "../policy/situation.ts";
import { dailyBalances } from "../sessions/usage.ts";
import { findAgent } from "./agents.ts";
import type { Service } from "./service.ts";
import { withDraft } from "./sessions.ts";
import { Veil, veiledFailure } from "./veil.ts";
import { requireWorkspace } from "./workspaces.ts";

/** Each is by default as for a new session. */
export interface Subject {
  agent?: string;
  workspace?: string;
}

interface Place {
  app: App;
  project: Project;
  agent: Agent;
  about: { agent: string; workspace: string | null };
}

function inPlace<T>(service: Service, caller: Caller, subject: Subject, use: (place: Place) => Promise<T>) {
  return withDraft(service, caller, { workspace: subject.workspace }, async (draft) => {
    await requireWorkspace(service, draft);
    const app = await service.appForTurn(caller, draft.project);
    const project = projectOfSession(app.host, draft);
    try {
      const agent = await findAgent(service, caller, subject.agent ?? DEFAULT_AGENT);
      const about = { agent: agent.name, workspace: draft.setup.workspace };
      return app.redactor.value(await use({ app, project, agent, about }));
    } catch (error) {
      throw veiledFailure(error, project, service.app.warn);
    }
  });
}

export function readRules(service: Service, caller: Caller, subject: Subject) {
  return inPlace(service, caller, subject, async ({ app, project, agent, about }) => {
    const { policy } = await loadPolicy(app, project, {}, agent);
    const veil = new Veil(policy, project, agent);
    return {
      ...about,
      layers: policy.layers.map(({ kind, file, standing }) => ({ kind, name: veil.text(file), standing })),
      rules: effectiveRules(policy).map((rule) => veil.rule(rule)),
      refused_runtimes: refusedRuntimes(policy, agent).map((each) => veil.fields(each, "reason", "source")),
      warnings: policyWarnings(policy).map((warning) => veil.text(warning)),
    };
  });
}

export async function explainRuling(service: Service, caller: Caller, action: string, subject: Subject) {
  const question = questionOf([action]);
  requireWithinReach(caller, question);
  return inPlace(service, caller, subject, async ({ app, project, agent }) => {
    const situation = await situationWith(app, project, agent, { policyFiles: [] });
    const veil = new Veil(situation.policy, project, agent);
    const worded = <Item extends Cited>(cited: Item) => veil.fields(cited, "reason", "source", "rule");
    const { parts, notes, ...whole } = await explainIn(situation, question);
    return { ...worded(whole), parts: parts.map(worded), notes: notes.map((note) => veil.text(note)) };
  });
}

/** The answers for paths of the host would map it out. */
function requireWithinReach(caller: Caller, question: Question): void {
  if (question.kind === "model") requireNamedModel(caller, question.name);
  const path = question.kind === "tool" ? question.call.path : undefined;
  if (path === undefined || caller.tenant === LOCAL_TENANT) return;
  if (workspacePath.safeParse(path.replace(/^\.\//, "")).success) return;
  const remedy = "Write it from the workspace's root, as in src/main.ts.";
  throw new Problem("invalid_request", "The path is not one in the workspace.", remedy, { param: "action" });
}

export function readCaps(service: Service, caller: Caller, subject: Subject) {
  return inPlace(service, caller, subject, async ({ app, project, agent, about }) => {
    const { policy } = await loadPolicy(app, project, {}, agent);
    const veil = new Veil(policy, project, agent);
    const day = dayOf(Date.now());
    const [own] = await sumUsage(app.store, [], { project: caller.tenant, since: day, until: day });
    const daily = (await dailyBalances(app, policy, project, day)).map((balance) => {
      const { layer } = policy.dailyCaps.find(({ source }) => source === balance.source) ?? {};
      const shared = !layer || spansOthers(layer, app, project);
      const isHidden = shared && caller.tenant !== LOCAL_TENANT;
      const { value, source, spent_usd, reserved_usd } = balance;
      const sums = isHidden ? { spent_usd: null, reserved_usd: null } : { spent_usd, reserved_usd };
      return { value, source: veil.text(source), shared, ...sums };
    });
    return {
      ...about,
      today: { day, cost_usd: own?.cost_usd ?? 0 },
      daily: daily.toSorted((a, b) => a.value - b.value),
      session: sessionAccount(policy, "").caps.map((cap) => veil.fields(cap, "source")),
    };
  });
}

/** Other projects and the command line may work in a host folder, and with an agent's file. */
function spansOthers({ kind, file }: Layer, { host }: App, { root }: Project): boolean {
  return kind === "project" ? !isManaged({ home: host.home, projectRoot: root }) : isAbsolute(file);
}

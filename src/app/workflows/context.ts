import type { Agent } from "../../agents/agent.ts";
import type { EventListener } from "../../events/event-log.ts";
import type { Session } from "../../sessions/session.ts";
import type { Bundle } from "../../workflows/definition/types.ts";
import type { RunTerms } from "../../workflows/embedded/records.ts";
import type { Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";
import { keepEarlierCaps } from "../turn/history.ts";

/** All that decides whether a workflow may run. */
export interface RunSetting {
  app: App;
  project: Project;
  bundle: Bundle;
  terms: RunTerms;
  /** False only with `--no-sandbox`. */
  sandbox: boolean;
  /** An agent as the run's owner may name it: a server's project has its own. */
  findAgent(name: string): Promise<Agent>;
}

/** What the steps of a run that this process holds are performed with. */
export interface RunContext extends RunSetting {
  session: Session;
  /** Also hears the events of its steps' own sessions. */
  onEvent: EventListener;
}

/** Today's policy, with the caps that the run was given. */
export async function policyOfRun({ app, project, terms }: Pick<RunSetting, "app" | "project" | "terms">) {
  const { policy } = await loadPolicy(app, project, { policyFiles: terms.policy_files });
  return keepEarlierCaps(policy, terms.caps, {}, "of this run").policy;
}

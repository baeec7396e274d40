// The files of the host that a run is made from.
import { type Agent, loadAgent } from "../../../agents/agent.ts";
import { isConfigPath } from "../../../base/config/optional-file.ts";
import { type Host, userPath } from "../../../base/host.ts";
import { isStored } from "../../../workflows/definition/revisions.ts";
import { type Bundle, workflowsOf } from "../../../workflows/definition/types.ts";
import { bodiesOf } from "../../../workflows/definition/walk.ts";
import type { RunSetting } from "../context.ts";

const known = new WeakMap<Bundle, string[]>();

/** A path starts at the project's root, since a run may be resumed from any folder. */
export function loadStepAgent(host: Host, root: string, nameOrPath: string): Promise<Agent> {
  return loadAgent({ ...host, cwd: root }, root, nameOrPath);
}

/** Its workflows, and the agents that they name by path. They govern every step, as a turn's agent file does. */
export function filesOfRun({ app, project, bundle }: RunSetting): string[] {
  const earlier = known.get(bundle);
  if (earlier) return earlier;
  const workflows = workflowsOf(bundle).filter((each) => !isStored(each));
  const agents = workflows.flatMap(bodiesOf).flatMap(({ body }) => body.agent?.name ?? []);
  const files = [
    ...workflows.map(({ file }) => file),
    ...[...new Set(agents)]
      .filter(isConfigPath)
      .map((path) => userPath({ ...app.host, cwd: project.root }, path)),
  ];
  known.set(bundle, files);
  return files;
}

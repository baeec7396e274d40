import { join } from "node:path";
import { type Agent, findTrustedFile, isDefaultAgent } from "../../agents/agent.ts";
import { type Host, userPath } from "../../base/host.ts";
import { loadLayers } from "../../policy/load.ts";
import { combineLayers, type LimitFlags } from "../../policy/policy.ts";
import { storedLayer } from "../../policy/stored-layer.ts";
import { trustPlace } from "../../policy/trust.ts";
import type { Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { EXPLORE } from "../children/explore.ts";

export interface PolicyOptions extends LimitFlags {
  policyFiles?: readonly string[];
}

/** A hook's script runs from a copy, but may itself name another by its path in the workspace, which children share. */
const HOOK_SCRIPTS = storedLayer(
  "agent",
  "an agent with hooks or children",
  { files: { read_only: ["./.paddock/hooks"] } },
  { standing: true },
);

export async function loadPolicy(
  app: Pick<App, "host"> & Partial<Pick<App, "store">>,
  project: Project,
  options: PolicyOptions = {},
  agent?: Agent,
) {
  const files = [...new Set(options.policyFiles?.map((file) => userPath(app.host, file)))];
  const layers = await loadLayers({
    ...trustPlace(app.host, project.root),
    env: app.host.env,
    tenant: await layersOfTenant(app.store, project),
    agent: agent?.layer,
    files,
  });
  if (agent && mayRunHooks(app.host, project, agent)) layers.push(HOOK_SCRIPTS);
  // The user's hook scripts are not pinned, and their folder may be a link into a repository of dotfiles.
  const runFiles = [...files, join(app.host.home, "hooks"), ...(agent?.file ? [agent.file] : [])];
  return { policy: combineLayers(layers, options), policyFiles: files, runFiles };
}

/** Its own, or a child's. The default agent names no child, and still has a file that replaces `explore`. */
function mayRunHooks(host: Host, { root }: Project, agent: Agent): boolean {
  const { hooks, agents } = agent.definition;
  if (hooks || agents?.length) return true;
  return !agents && isDefaultAgent(agent) && findTrustedFile(host, root, EXPLORE).file !== undefined;
}

async function layersOfTenant(store: App["store"] | undefined, { tenant }: Project) {
  if (tenant === undefined) return [];
  if (!store) throw new Error("A tenant's policy is in the store.");
  const { readTenant, tenantLayers } = await import("../../access/tenants.ts");
  return tenantLayers(await readTenant(store, tenant));
}

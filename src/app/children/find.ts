import {
  type Agent,
  DEFAULT_AGENT,
  type FindChild,
  fileAgentNames,
  loadAgent,
  loadTrustedAgent,
  placeOfAgent,
} from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import { suggest } from "../../base/wording.ts";
import type { Project } from "../../workspace/project.ts";
import { EXPLORE, exploreAgent } from "./explore.ts";

export interface Found {
  /** What the parent calls it, whatever its file's `name` is. */
  name: string;
  agent: Agent;
  /** The built-in `explore`. */
  isBuiltIn: boolean;
}

/** The agents that one may delegate to, each as it would be beneath it. Without `agents`, that is `explore`. */
export async function findChildren(host: Host, project: Project, parent: Agent): Promise<Found[]> {
  const { agents, tools } = parent.definition;
  const find = parent.findChild ?? amongFiles(host, project);
  const found: Found[] = [];
  for (const name of new Set(agents ?? [EXPLORE])) {
    // A cloned project must not choose the instructions, or the model, of a child that the user's own agent names.
    const agent = await find(name, { trustedOnly: parent.standing });
    if (agent) found.push({ name, agent: beneath(parent, agent), isBuiltIn: false });
    else if (name !== EXPLORE) throw await notFound(name, parent, find, host, project);
    // One that nobody named must not undo the parent's list of tools.
    else found.push({ name, agent: exploreAgent(agents ? undefined : tools), isBuiltIn: true });
  }
  return found;
}

function amongFiles(host: Host, { root, tenant }: Project): FindChild {
  return async (name, { trustedOnly }) => {
    // Only the service knows which files a tenant may see.
    if (tenant !== undefined) return undefined;
    if (name === DEFAULT_AGENT) return loadAgent(host, root);
    if (!trustedOnly)
      return fileAgentNames(host, root).includes(name) ? loadAgent(host, root, name) : undefined;
    const agent = await loadTrustedAgent(host, root, name);
    return agent.file ? agent : undefined;
  };
}

/** An agent that can grant nothing cannot borrow another's standing by naming it. */
function beneath({ standing, distrust, definition }: Agent, child: Agent): Agent {
  const tools = child.definition.tools ?? definition.tools;
  const agent = { ...child, definition: { ...child.definition, tools } };
  if (standing || !child.standing) return agent;
  return { ...agent, standing, distrust, layer: child.layer && { ...child.layer, standing, distrust } };
}

async function notFound(name: string, parent: Agent, find: FindChild, host: Host, project: Project) {
  const naming = `${placeOfAgent(parent)} names "${name}" under agents`;
  const untrusted = await find(name, { trustedOnly: false });
  if (untrusted) {
    const message = `${naming}, and the project's ${placeOfAgent(untrusted)} is not trusted.`;
    return new PaddockError("refused", message, TRUST_REMEDY);
  }
  const known = project.tenant === undefined ? [...fileAgentNames(host, project.root), EXPLORE] : undefined;
  const remedy = known ? suggest(name, known) : "Define that agent first.";
  return new PaddockError("usage", `${naming}, and there is no such agent.`, remedy);
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Agent, isDefaultAgent, placeOfAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import { FRAME_TOOL } from "../../policy/tool-rules.ts";
import type { Extension } from "../../sessions/extension.ts";
import { statWithoutLinks } from "../../workspace/no-follow.ts";
import type { Project } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import type { Job, planRun } from "../turn/plan-run.ts";

/** A job that lacks only its extensions. */
export interface Planning extends Omit<Job, "extensions"> {
  app: App;
  project: Project;
  /** For a child agent's. */
  planRun: typeof planRun;
}

/** The keys of an agent file that start a program, spend a secret or reach the bucket. */
const GRANTING_KEYS = ["mcp_servers", "http_tools", "hooks", "plugins", "bucket_folders"] as const;

interface Planner {
  isWanted(planning: Planning): boolean;
  plan(planning: Planning): Promise<Extension | undefined>;
}

function declares(key: (typeof GRANTING_KEYS)[number]): Planner["isWanted"] {
  return ({ agent }) => agent.definition[key] !== undefined;
}

/** Each loads its code only for an agent that has a use for it. Their tools are offered in this order. */
const PLANNERS: Planner[] = [
  {
    isWanted: mayDelegate,
    plan: async (planning) => (await import("./children.ts")).planChildren(planning),
  },
  {
    isWanted: mayHaveSkills,
    plan: async (planning) => (await import("./skills.ts")).planSkills(planning),
  },
  {
    isWanted: ({ options, runtime }) => options.chat !== undefined && runtime === "native",
    plan: async () => (await import("./tasks.ts")).taskList,
  },
  {
    isWanted: hasFrames,
    plan: async () => (await import("./frames.ts")).frames,
  },
  {
    isWanted: ({ runtime }) => runtime !== "native",
    plan: async () => (await import("./code-tools.ts")).codeTools,
  },
  {
    isWanted: declares("mcp_servers"),
    plan: async (planning) => (await import("./mcp.ts")).planMcp(planning),
  },
  {
    isWanted: declares("http_tools"),
    plan: async (planning) => (await import("./http-tools.ts")).planHttpTools(planning),
  },
  {
    isWanted: declares("plugins"),
    plan: async (planning) => (await import("./plugins.ts")).planPlugins(planning),
  },
  {
    isWanted: declares("hooks"),
    plan: async (planning) => (await import("./hooks.ts")).planHooks(planning),
  },
  {
    isWanted: declares("bucket_folders"),
    plan: async (planning) => (await import("../folders/plan.ts")).planFolders(planning),
  },
];

export async function planExtensions(planning: Planning): Promise<Extension[]> {
  requireStanding(planning.agent);
  const extensions: Extension[] = [];
  for (const { isWanted, plan } of PLANNERS) {
    const extension = isWanted(planning) && (await plan(planning));
    if (extension) extensions.push(extension);
  }
  return extensions;
}

/** The runtimes whose default agent has `explore` unasked. Of any other, it is not known that it could call it. */
const EXPLORING = ["native", "codex", "claude-code", "qwen-code"];

function mayDelegate({ agent, runtime, options }: Planning): boolean {
  if ((options.lineage?.depth ?? 0) >= LIMITS.childDepth) return false;
  const { agents } = agent.definition;
  return agents ? agents.length > 0 : EXPLORING.includes(runtime) && isDefaultAgent(agent);
}

/** A pattern such as `*` does not name it: an agent that nobody attends must not begin to wait. */
function hasFrames({ agent, options }: Planning): boolean {
  return options.frames === true || (agent.definition.tools?.includes(FRAME_TOOL) ?? false);
}

function mayHaveSkills({ agent, app, project }: Planning): boolean {
  if (agent.definition.skills || existsSync(join(app.host.home, "skills"))) return true;
  return (
    statWithoutLinks(project.root, ".paddock")?.isSymbolicLink() ||
    statWithoutLinks(project.root, ".paddock/skills") !== undefined
  );
}

export function requireStanding(agent: Agent): void {
  const key = agent.standing ? undefined : GRANTING_KEYS.find((each) => agent.definition[each]);
  if (!key) return;
  throw new PaddockError(
    "refused",
    `${placeOfAgent(agent)} sets ${key}, and that file is not trusted.`,
    TRUST_REMEDY,
  );
}

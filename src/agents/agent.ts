import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { configStem, findConfigFile } from "../base/config/optional-file.ts";
import { ifPresent, PaddockError } from "../base/errors.ts";
import { type Host, userPath } from "../base/host.ts";
import { isWithin, resolveLinks } from "../base/paths.ts";
import { suggest } from "../base/wording.ts";
import type { Layer } from "../policy/policy.ts";
import type { AgentFile } from "./schema.ts";

export interface Agent {
  name: string;
  file?: string;
  definition: AgentFile;
  /** Whether the place that its file is in can grant anything. */
  standing: boolean;
  /** Its `policy`, with the standing of the place that the file is in. */
  layer?: Layer;
}

const DEFAULT_AGENT = "default";

/** Finds an agent by path, or by name: the project's `.paddock/agents/` first, then the user's. */
export async function loadAgent(host: Host, projectRoot: string, nameOrPath = DEFAULT_AGENT): Promise<Agent> {
  const isPath = nameOrPath.includes("/") || configStem(nameOrPath) !== undefined;
  if (isPath) return readAgent(userPath(host, nameOrPath), host, projectRoot);

  const userFolder = join(host.home, "agents");
  // A cloned project must not choose the model or the instructions of a run that named no agent.
  const folders =
    nameOrPath === DEFAULT_AGENT ? [userFolder] : [join(projectRoot, ".paddock/agents"), userFolder];
  for (const folder of folders) {
    const file = findConfigFile(join(folder, nameOrPath));
    if (file) return readAgent(file, host, projectRoot);
  }
  if (nameOrPath === DEFAULT_AGENT) return { name: DEFAULT_AGENT, definition: {}, standing: true };

  const names = folders.flatMap((folder) => ifPresent(() => readdirSync(folder)) ?? []).map(configStem);
  throw new PaddockError(
    "usage",
    `There is no agent named "${nameOrPath}" in ${folders.join(" or ")}.`,
    suggest(nameOrPath, [...names.filter((name) => name !== undefined), DEFAULT_AGENT]),
  );
}

async function readAgent(file: string, host: Host, projectRoot: string): Promise<Agent> {
  const { readConfigFile } = await import("../base/config/read.ts");
  const { agentSchema } = await import("./schema.ts");
  const { value, placeOf } = readConfigFile(file, agentSchema);
  const isProjectFile = (path: string) => isWithin(projectRoot, path) && !isWithin(host.home, path);
  const standing = !isProjectFile(file) && !isProjectFile(resolveLinks(file));
  return {
    name: value.name ?? configStem(basename(file)) ?? basename(file),
    file,
    definition: value,
    standing,
    layer: value.policy && {
      kind: "agent",
      file,
      rules: value.policy,
      standing,
      placeOf: (path) => placeOf(["policy", ...path]),
    },
  };
}

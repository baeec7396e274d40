import { basename, join } from "node:path";
import {
  configFiles,
  configNames,
  configStem,
  findConfigFile,
  isConfigPath,
} from "../base/config/optional-file.ts";
import { readBounded } from "../base/config/source-text.ts";
import { PaddockError } from "../base/errors.ts";
import { type Host, userPath } from "../base/host.ts";
import { LIMITS } from "../base/limits.ts";
import { TRUST_REMEDY } from "../base/trust-remedy.ts";
import { suggest } from "../base/wording.ts";
import { standingOfPlace } from "../policy/load.ts";
import type { Layer } from "../policy/policy.ts";
import { isPinned, trustPlace } from "../policy/trust.ts";
import type { AgentFile } from "./schema.ts";

export interface Agent {
  name: string;
  file?: string;
  /** For a stored definition, which has no file: what messages call it, and which revision this is. */
  stored?: { place: string; revision: number };
  definition: AgentFile;
  /** Whether the place that its file is in can grant anything. */
  standing: boolean;
  /** Why it has none. */
  distrust?: Layer["distrust"];
  /** Its `policy`, with the standing of the place that the file is in. */
  layer?: Layer;
  /** Where the names under its `agents` lead, if not to the files of the project and the user. */
  findChild?: FindChild;
}

/** With `trustedOnly`, a file of the project that was never trusted is passed over. */
export type FindChild = (name: string, options: { trustedOnly: boolean }) => Promise<Agent | undefined>;

export const DEFAULT_AGENT = "default";

/** A `default.yaml` is, whatever `name` it gives itself. */
export function isDefaultAgent({ name, file }: Agent): boolean {
  return (file === undefined ? name : configStem(basename(file))) === DEFAULT_AGENT;
}

/** Where an agent is defined, for messages and as the source of its rules. */
export function placeOfAgent({ file, stored }: Agent): string {
  return file ?? stored?.place ?? "the default agent";
}

/** Finds an agent by path, or by name: the project's `.paddock/agents/` first, then the user's. */
export async function loadAgent(host: Host, projectRoot: string, nameOrPath = DEFAULT_AGENT): Promise<Agent> {
  if (isConfigPath(nameOrPath)) return readAgent(userPath(host, nameOrPath), host, projectRoot);
  if (nameOrPath === DEFAULT_AGENT) return loadTrustedAgent(host, projectRoot, DEFAULT_AGENT);

  const folders = agentFolders(host, projectRoot);
  const [file, hidden] = folders.flatMap((folder) => findConfigFile(join(folder, nameOrPath)) ?? []);
  if (file) {
    const agent = await readAgent(file, host, projectRoot);
    if (hidden === undefined || agent.standing) return agent;
    // It would drop the restrictions that the user expects of that name.
    throw new PaddockError(
      "refused",
      `The project's ${file} is not trusted, and has the name of your own ${hidden}.`,
      `${TRUST_REMEDY} Or give --agent the path of the one that you mean.`,
    );
  }
  throw new PaddockError(
    "usage",
    `There is no agent named "${nameOrPath}" in ${folders.join(" or ")}.`,
    suggest(nameOrPath, [...fileAgentNames(host, projectRoot), DEFAULT_AGENT]),
  );
}

/**
 * Passes over a file of the project that was never trusted. So a cloned project does not choose the model or the
 * instructions of a run that named no agent, and nobody who can write to it gets round a server's locks.
 */
export async function loadTrustedAgent(host: Host, projectRoot: string, name: string): Promise<Agent> {
  const { file, pinned } = findTrustedFile(host, projectRoot, name);
  if (!file) return { name, definition: {}, standing: true };
  const agent = await readAgent(file, host, projectRoot);
  if (!pinned || agent.standing) return agent;
  // To fall back on another agent would drop this one's restrictions.
  throw new PaddockError(
    "refused",
    `The project's ${name} agent, ${file}, has changed since it was trusted.`,
    `${TRUST_REMEDY} Or name an agent with --agent.`,
  );
}

/** The file that `loadTrustedAgent` reads. It is `pinned` too, if it is the project's. */
export function findTrustedFile(host: Host, projectRoot: string, name: string) {
  const stem = join(projectAgents(projectRoot), name);
  const pinned = isPinned(trustPlace(host, projectRoot), stem) ? findConfigFile(stem) : undefined;
  return { file: pinned ?? findConfigFile(join(host.home, "agents", name)), pinned };
}

function agentFolders(host: Host, projectRoot: string): string[] {
  return [projectAgents(projectRoot), join(host.home, "agents")];
}

/** The names that `loadAgent` finds a file for, but for the default's. */
export function fileAgentNames(host: Host, projectRoot: string): string[] {
  const names = new Set(agentFolders(host, projectRoot).flatMap(configNames));
  return [...names].filter((name) => name !== DEFAULT_AGENT && configStem(name) === undefined);
}

/** Those of them that `loadTrustedAgent` finds a file for. */
export function trustedAgentNames(host: Host, projectRoot: string): string[] {
  const usersOwn = configNames(join(host.home, "agents"));
  const isTrusted = (name: string) =>
    isPinned(trustPlace(host, projectRoot), join(projectAgents(projectRoot), name));
  return fileAgentNames(host, projectRoot).filter((name) => usersOwn.includes(name) || isTrusted(name));
}

function projectAgents(projectRoot: string): string {
  return join(projectRoot, ".paddock/agents");
}

export function projectAgentFiles(projectRoot: string): string[] {
  return configFiles(projectAgents(projectRoot));
}

/** Its standing is judged on the very bytes that are parsed. */
export async function readAgent(
  file: string,
  host: Host,
  projectRoot: string,
  bytes = readBounded(file, LIMITS.configFileBytes),
): Promise<Agent> {
  const { parseConfigFile } = await import("../base/config/read.ts");
  const { agentSchema } = await import("./schema.ts");
  const { value, placeOf } = parseConfigFile(file, bytes, agentSchema);
  const standing = standingOfPlace(trustPlace(host, projectRoot), file, bytes, "agents");
  return {
    name: value.name ?? configStem(basename(file)) ?? basename(file),
    file,
    definition: value,
    ...standing,
    layer: value.policy && {
      kind: "agent",
      file,
      rules: value.policy,
      ...standing,
      placeOf: (path) => placeOf(["policy", ...path]),
    },
  };
}

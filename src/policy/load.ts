import { join } from "node:path";
import { findConfigFile } from "../base/config/optional-file.ts";
import { readRemembered } from "../base/config/remembered.ts";
import type { Layer } from "./policy.ts";

const ADMINISTRATOR_POLICY = "/etc/paddock/policy";

export interface PolicySources {
  home: string;
  projectRoot: string;
  agent?: Layer;
  /** From `--policy`. */
  files: readonly string[];
}

/** Reads the layers in order: administrator, user, project, agent, flags. */
export async function loadLayers(sources: PolicySources): Promise<Layer[]> {
  const { home } = sources;
  const layers = [
    await readLayer(home, "administrator", findConfigFile(ADMINISTRATOR_POLICY)),
    await readLayer(home, "user", findConfigFile(join(home, "policy"))),
    await readLayer(home, "project", findConfigFile(join(sources.projectRoot, ".paddock", "policy"))),
    sources.agent,
  ];
  for (const file of sources.files) layers.push(await readLayer(home, "flag", file));
  return layers.filter((layer) => layer !== undefined);
}

async function readLayer(
  home: string,
  kind: Layer["kind"],
  file: string | undefined,
): Promise<Layer | undefined> {
  if (file === undefined) return undefined;
  const loadSchema = async () => (await import("./schema.ts")).policySchema;
  const { value, placeOf } = await readRemembered(home, "policy", file, loadSchema);
  return { kind, file, rules: value, standing: kind !== "project", placeOf };
}

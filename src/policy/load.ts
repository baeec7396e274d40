import { join } from "node:path";
import { findConfigFile } from "../base/config/optional-file.ts";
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
  const layers = [
    await readLayer(findConfigFile(ADMINISTRATOR_POLICY), true),
    await readLayer(findConfigFile(join(sources.home, "policy")), true),
    await readLayer(findConfigFile(join(sources.projectRoot, ".paddock", "policy")), false),
    sources.agent,
  ];
  for (const file of sources.files) layers.push(await readLayer(file, true));
  return layers.filter((layer) => layer !== undefined);
}

async function readLayer(file: string | undefined, standing: boolean): Promise<Layer | undefined> {
  if (file === undefined) return undefined;
  const { readConfigFile } = await import("../base/config/read.ts");
  const { policySchema } = await import("./schema.ts");
  const { value, placeOf } = readConfigFile(file, policySchema);
  return { rules: value, standing, placeOf };
}

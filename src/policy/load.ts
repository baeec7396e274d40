import { dirname, join } from "node:path";
import { findConfigFile } from "../base/config/optional-file.ts";
import { readRemembered } from "../base/config/remembered.ts";
import { resolveLinks } from "../base/paths.ts";
import type { Layer } from "./policy.ts";
import { standingOf, type TrustPlace } from "./trust.ts";

const ADMINISTRATOR_POLICY = "/etc/paddock/policy";

export interface PolicySources extends TrustPlace {
  agent?: Layer;
  /** From `--policy`. */
  files: readonly string[];
}

/** Reads the layers in order: administrator, user, project, agent, flags. */
export async function loadLayers(sources: PolicySources): Promise<Layer[]> {
  const layers = [
    await readLayer(sources, "administrator", findConfigFile(ADMINISTRATOR_POLICY)),
    await readLayer(sources, "user", findConfigFile(join(sources.home, "policy"))),
    await readLayer(sources, "project", findProjectPolicy(sources)),
    sources.agent,
  ];
  for (const file of sources.files) layers.push(await readLayer(sources, "flag", file));
  return layers.filter((layer) => layer !== undefined);
}

export function findProjectPolicy({ home, projectRoot }: TrustPlace): string | undefined {
  const file = findConfigFile(join(projectRoot, ".paddock", "policy"));
  // In the user's home folder, `.paddock` is Paddock's own.
  return file && resolveLinks(dirname(file)) !== home ? file : undefined;
}

async function readLayer(
  place: TrustPlace,
  kind: Layer["kind"],
  file: string | undefined,
): Promise<Layer | undefined> {
  if (file === undefined) return undefined;
  const loadSchema = async () => (await import("./schema.ts")).policySchema;
  const { value, placeOf, bytes } = await readRemembered(place.home, "policy", file, loadSchema);
  const standing = kind === "project" ? await standingOf(place, file, bytes) : { standing: true };
  return { kind, file, rules: value, ...standing, placeOf };
}

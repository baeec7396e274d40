import { dirname, join } from "node:path";
import { findConfigFile } from "../base/config/optional-file.ts";
import { readRemembered } from "../base/config/remembered.ts";
import { badFile, readBounded } from "../base/config/source-text.ts";
import { LIMITS } from "../base/limits.ts";
import { beneath, isWithin, resolveLinks } from "../base/paths.ts";
import type { Layer } from "./policy.ts";
import { standingOf, type TrustPlace } from "./trust.ts";

const ADMINISTRATOR_POLICY = "/etc/paddock/policy";

export interface PolicySources extends TrustPlace {
  /** Those of the server's project, if the folder is a workspace of one. */
  tenant?: readonly Layer[];
  agent?: Layer;
  /** From `--policy`. */
  files: readonly string[];
}

/** Reads the layers in order: administrator, user, tenant, project, agent, flags. */
export async function loadLayers(sources: PolicySources): Promise<Layer[]> {
  const read = (kind: Layer["kind"], file: string | undefined) =>
    file === undefined ? undefined : readLayer(sources, kind, file);
  const layers = [
    await read("administrator", findConfigFile(ADMINISTRATOR_POLICY)),
    await read("user", findConfigFile(join(sources.home, "policy"))),
    ...(sources.tenant ?? []),
    await read("project", findProjectPolicy(sources)),
    sources.agent,
  ];
  for (const file of sources.files) layers.push(await read("flag", file));
  return layers.filter((layer) => layer !== undefined);
}

export function findProjectPolicy({ home, projectRoot }: TrustPlace): string | undefined {
  const file = findConfigFile(join(projectRoot, ".paddock", "policy"));
  // A server's client made such a link, and would read of the host's file in the errors that it gives.
  if (file && beneath(home, projectRoot) && !isWithin(projectRoot, resolveLinks(file))) {
    throw badFile(file, "a link out of the workspace.", "Put the file itself there.");
  }
  // In the user's home folder, `.paddock` is Paddock's own.
  return file && resolveLinks(dirname(file)) !== home ? file : undefined;
}

/** Its standing is judged on the very bytes that are parsed. */
export async function readLayer(
  place: TrustPlace,
  kind: Layer["kind"],
  file: string,
  bytes = readBounded(file, LIMITS.configFileBytes),
): Promise<Layer> {
  const loadSchema = async () => (await import("./schema.ts")).policySchema;
  const { value, placeOf } = await readRemembered(place.home, "policy", file, loadSchema, bytes);
  const standing = kind === "project" ? standingOf(place, file, bytes) : { standing: true };
  return { kind, file, rules: value, ...standing, placeOf };
}

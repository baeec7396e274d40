import { basename, dirname, join } from "node:path";
import { findConfigFile, hasConfigLink } from "../base/config/optional-file.ts";
import { readRemembered } from "../base/config/remembered.ts";
import { badFile, readBounded, sourceText } from "../base/config/source-text.ts";
import { LIMITS } from "../base/limits.ts";
import { beneath, isWithin, resolveLinks } from "../base/paths.ts";
import { namesHostPath } from "./path-matcher.ts";
import type { Layer } from "./policy.ts";
import type { SharedReading } from "./shared/layer.ts";
import { type PinnedFolder, type Standing, standingOf, type TrustPlace } from "./trust.ts";

const ADMINISTRATOR_POLICY = "/etc/paddock/policy";

export interface PolicySources extends TrustPlace, SharedReading {
  /** Those of the server's project, if the folder is a workspace of one. */
  tenant?: readonly Layer[];
  agent?: Layer;
  /** From `--policy`. */
  files: readonly string[];
}

/** Reads the layers in order: administrator, shared, user, tenant, project, agent, flags. */
export async function loadLayers(sources: PolicySources): Promise<Layer[]> {
  const own = await loadOwnLayers(sources);
  const project = findProjectPolicy(sources);
  const layers = [
    ...own,
    ...(sources.tenant ?? []),
    project === undefined ? undefined : await readLayer(sources, "project", project),
    sources.agent,
  ];
  for (const file of sources.files) {
    const same = own.find((layer) => layer.file === file);
    layers.push(same ? { ...same, kind: "flag" } : await readLayer(sources, "flag", file));
  }
  return layers.filter((layer) => layer !== undefined);
}

/**
 * The machine's own files, and the shared policies that they name. The first administrator's layer that has a
 * list of grants caps it, so nothing that the user names can widen what the administrator's file or its policy set.
 */
export async function loadOwnLayers(reading: SharedReading): Promise<Layer[]> {
  const stems = [
    ["administrator", ADMINISTRATOR_POLICY],
    ["user", join(reading.home, "policy")],
  ] as const;
  const layers: Layer[] = [];
  for (const [kind, stem] of stems) {
    const file = findConfigFile(stem);
    if (file === undefined) continue;
    const { rules, source, placeOf } = await parsePolicy(reading.home, kind, file);
    const layer = { kind, file, rules, standing: true, placeOf };
    const shared: Layer[] = [];
    // One name has one cache, so the administrator's word on where it is and who signs it stands.
    if (source && !layers.some((each) => each.shared?.name === source.name)) {
      const { sharedLayer } = await import("./shared/layer.ts");
      shared.push(await sharedLayer(reading, source, placeOf(["shared"])));
    }
    layers.push(...(kind === "administrator" ? [layer, ...shared] : [...shared, layer]));
  }
  return layers;
}

const loadSchema = async () => (await import("./schema.ts")).ownPolicySchema;

async function parsePolicy(
  home: string,
  kind: Layer["kind"],
  file: string,
  bytes = readBounded(file, LIMITS.configFileBytes),
) {
  const { value, placeOf } = await (kind === "administrator"
    ? readAdministrators(home, file, bytes)
    : readRemembered(home, "policy", file, loadSchema, bytes));
  const { shared: source, ...rules } = value;
  return { rules, source, placeOf };
}

async function readAdministrators(home: string, file: string, bytes: Buffer) {
  const { readCorroborated } = await import("../base/config/corroborated.ts");
  const { parseSource } = await import("../base/config/document.ts");
  const written = parseSource(file, sourceText(file, bytes)).value();
  return readCorroborated(home, "policy", { file, bytes, written }, loadSchema);
}

/** A workspace that a server keeps. Its files are a client's, who must neither reach the host nor learn of it. */
export function isManaged({ home, projectRoot }: Omit<TrustPlace, "given">): boolean {
  return beneath(home, projectRoot) !== undefined;
}

/** The standing of a definition, wherever it is. In the project, only those in its own folder can have any. */
export function standingOfPlace(
  place: TrustPlace,
  file: string,
  bytes: Buffer,
  folder: PinnedFolder,
): Standing {
  // The home is the user's own, but for a server's workspace that lies in it.
  const isUsers = (path: string) => isWithin(place.home, path) && !isManaged(place);
  const isProjectFile = (path: string) => isWithin(place.projectRoot, path) && !isUsers(path);
  const inProject = [file, join(resolveLinks(dirname(file)), basename(file)), resolveLinks(file)].find(
    isProjectFile,
  );
  return inProject ? standingOf(place, inProject, bytes, folder) : { standing: true };
}

export function findProjectPolicy(place: TrustPlace): string | undefined {
  const { home, projectRoot } = place;
  const stem = join(projectRoot, ".paddock", "policy");
  // Wherever it leads: even a link that ends in the workspace can pass through the host's folders.
  if (isManaged(place) && hasConfigLink(stem)) {
    throw badFile(stem, "a link, which could lead out of the workspace.", "Put the file itself there.");
  }
  const file = findConfigFile(stem);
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
  const { rules: value, source, placeOf } = await parsePolicy(place.home, kind, file, bytes);
  if (source) {
    const remedy = `Move it to ${ADMINISTRATOR_POLICY}.yaml, or to policy.yaml in PADDOCK_HOME.`;
    throw badFile(
      placeOf(["shared"]),
      "only the administrator's file and your own can name a shared policy.",
      remedy,
    );
  }
  const standing = kind === "project" ? standingOf(place, file, bytes) : { standing: true };
  const rules = kind === "project" && isManaged(place) ? withoutHostPaths(value) : value;
  return { kind, file, rules, ...standing, placeOf };
}

/** Reads each pattern that could name a path of the host from the workspace's root alone. */
function withoutHostPaths(rules: Layer["rules"]): Layer["rules"] {
  if (!rules.files) return rules;
  const fromRoot = (pattern: string) =>
    namesHostPath(pattern) ? `./${pattern.replace(/^\/+/, "")}` : pattern;
  const { deny, read_only } = rules.files;
  return {
    ...rules,
    files: { ...rules.files, deny: deny?.map(fromRoot), read_only: read_only?.map(fromRoot) },
  };
}

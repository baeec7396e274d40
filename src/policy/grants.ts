import { normalize } from "node:path";
import { LIMITS } from "../base/limits.ts";
import { isWithin } from "../base/paths.ts";
import { TRUST_REMEDY } from "../base/trust-remedy.ts";
import { listSome } from "../base/wording.ts";
import { credentialsIn } from "./network/credentials.ts";
import type { Distrust, Layer, Rule } from "./policy.ts";
import type { PolicyFile } from "./schema.ts";
import { matchesWildcard } from "./wildcards.ts";

export type Section = keyof PolicyFile;

/** A value that counts only in a layer with standing. */
export interface Grant extends Rule {
  /** Such as `files.mount`. */
  key: string;
}

/** The lists of grants that an administrator's own list caps here. The network's are in network/lists.ts. */
const CAPPED_LISTS = [
  ["files", "mount"],
  ["files", "reveal"],
  ["models", "provider_tools"],
  ["ui", "image_hosts"],
] as const;
/** Only a layer with standing, or a flag, can raise these. */
export const BUILT_IN_LIMITS = { max_steps: LIMITS.defaultSteps, max_seconds: LIMITS.defaultTurnSeconds };
const GRANTS_NAMED_MAX = 3;

export function settingOf({ rules }: Pick<Layer, "rules">, section: Section, key: string): unknown {
  return (rules[section] as Record<string, unknown> | undefined)?.[key];
}

export function listOf(layer: Pick<Layer, "rules" | "placeOf">, section: Section, key: string): Rule[] {
  const values = (settingOf(layer, section, key) ?? []) as string[];
  return values.map((value, index) => ({ value, source: layer.placeOf([section, key, index]) }));
}

/** The administrator's layer, if it has this list. */
export function capOf(layers: readonly Layer[], section: Section, key: string): Layer | undefined {
  return layers.find((layer) => layer.kind === "administrator" && settingOf(layer, section, key));
}

/** An administrator's list is itself granted, so whatever lies within it adds nothing to it. */
export function grantingLayers(layers: readonly Layer[], section: Section, key: string): Layer[] {
  const cap = capOf(layers, section, key);
  return cap ? [cap] : layers.filter(({ standing }) => standing);
}

export function grantedList(layers: readonly Layer[], section: Section, key: string): Rule[] {
  return grantingLayers(layers, section, key).flatMap((layer) => listOf(layer, section, key));
}

/** All that a layer would grant, if it had standing. */
export function grantsOf(layer: Layer): Grant[] {
  const { limits, audit, ui } = layer.rules;
  const listed = (section: Section, key: string) =>
    listOf(layer, section, key).map((rule) => ({ ...rule, key: `${section}.${key}` }));
  const single = (section: Section, key: string): Grant => ({
    key: `${section}.${key}`,
    value: String(settingOf(layer, section, key)),
    source: layer.placeOf([section, key]),
  });
  const raised = (["max_steps", "max_seconds"] as const).filter(
    (name) => (limits?.[name] ?? 0) > BUILT_IN_LIMITS[name],
  );
  return [
    ...CAPPED_LISTS.flatMap(([section, key]) => listed(section, key)),
    ...listed("network", "allow"),
    ...listed("network", "ask"),
    ...credentialGrants(layer),
    ...listed("runtimes", "allow").filter(({ value }) => value === "cursor"),
    ...raised.map((name) => single("limits", name)),
    ...(audit?.anchor ? [single("audit", "anchor")] : []),
    ...(ui?.destructive ? [single("ui", "destructive")] : []),
  ];
}

function credentialGrants(layer: Layer): Grant[] {
  return credentialsIn(layer).map(({ value, source }) => ({ key: "network.credentials", value, source }));
}

/** A sentence on the credentials of `layers` that are not among those in force, if there are any. */
export function ignoredCredentials(
  layers: readonly Layer[],
  inForce: readonly Rule[],
  why: string,
): string[] {
  const grants = layers.filter(({ standing }) => standing).flatMap(credentialGrants);
  const beyond = grants.filter((grant) => !inForce.some(({ value }) => value === grant.value));
  return ignored(beyond, why);
}

const DISTRUST: Record<Distrust, string> = {
  untrusted: `the project is not trusted. ${TRUST_REMEDY}`,
  changed: `the file has changed since it was trusted. ${TRUST_REMEDY}`,
  added: `the file was added after the project was trusted. ${TRUST_REMEDY}`,
  unpinnable: `the file is in the project. Move it to .paddock/agents/. ${TRUST_REMEDY}`,
};

/** One sentence for a file with no standing, and one for each list that the administrator's cuts short. */
export function ignoredGrants(layers: readonly Layer[]): string[] {
  const withStanding = layers.filter(({ standing }) => standing);
  // A project's file that is also given by flag has the flag's standing.
  const without = layers.filter(({ file }) => !withStanding.some((layer) => layer.file === file));
  // Where a layer with standing has set a limit, another's can only lower it.
  const isMoot = ({ key }: Grant) =>
    withStanding.some(({ rules }) =>
      Object.keys(rules.limits ?? {}).some((name) => key === `limits.${name}`),
    );
  const untrusted = without.flatMap((layer) => {
    const grants = grantsOf(layer).filter((grant) => !isMoot(grant));
    return ignored(grants, DISTRUST[layer.distrust ?? "untrusted"]);
  });
  const capped = CAPPED_LISTS.flatMap(([section, key]) => {
    const cap = capOf(layers, section, key);
    if (!cap) return [];
    const ceiling = listOf(cap, section, key).map(({ value }) => normalize(value));
    const beyond = withStanding
      .flatMap(grantsOf)
      .filter((grant) => grant.key === `${section}.${key}` && !isCovered(ceiling, normalize(grant.value)));
    return ignored(beyond, cappedBy(cap, section, key));
  });
  return [...untrusted, ...capped, ...cappedCredentials(layers)];
}

function cappedCredentials(layers: readonly Layer[]): string[] {
  const cap = capOf(layers, "network", "credentials");
  if (!cap) return [];
  return ignoredCredentials(layers, credentialsIn(cap), cappedBy(cap, "network", "credentials"));
}

function cappedBy(cap: Layer, section: Section, key: string): string {
  return `${cap.placeOf([section, key])} caps that list. Ask the administrator to widen it.`;
}

/** A shared policy's list that another administrator's list stands in for. It may have been the narrower. */
export function overriddenLists(layers: readonly Layer[]): string[] {
  const lists = [...CAPPED_LISTS, ["network", "allow"] as const, ["network", "credentials"] as const];
  return layers
    .filter(({ shared }) => shared)
    .flatMap((layer) =>
      lists.flatMap(([section, key]) => {
        const cap = capOf(layers, section, key);
        if (!cap || cap === layer || !settingOf(layer, section, key)) return [];
        return `${cap.placeOf([section, key])} is used in place of the ${section}.${key} of ${layer.file}.`;
      }),
    );
}

function isCovered(ceiling: readonly string[], value: string): boolean {
  return ceiling.some((pattern) => isWithin(pattern, value) || matchesWildcard(pattern, value));
}

export function ignored(grants: readonly Grant[], why: string): string[] {
  const [first] = grants;
  if (!first) return [];
  const kinds = [...new Set(grants.map(({ key }) => key))].map((key) => {
    const values = grants.filter((grant) => grant.key === key).map(({ value }) => `"${value}"`);
    return `${listSome(values, GRANTS_NAMED_MAX)} under ${key}`;
  });
  return [
    `${first.source} grants ${kinds.join("; ")}, which ${grants.length === 1 ? "is" : "are"} ignored: ${why}`,
  ];
}

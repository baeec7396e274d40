import type { KeyPath } from "../base/config/document.ts";
import { PaddockError } from "../base/errors.ts";
import { BUILT_IN_LIMITS, grantedList, grantingLayers, ignoredGrants, listOf, settingOf } from "./grants.ts";
import { type CredentialRule, grantedCredentials } from "./network/credentials.ts";
import type { PolicyFile } from "./schema.ts";
import type { SharedFacts } from "./shared/facts.ts";

export const SANDBOX_STRENGTHS = ["none", "os", "container", "gvisor"] as const;
export type SandboxStrength = (typeof SANDBOX_STRENGTHS)[number];

export const BUILT_IN = "the built-in policy";

/** A value with the place that set it: `file:line`, a flag, or the built-in policy. */
export interface Rule<T = string> {
  value: T;
  source: string;
}

/** What the rules say of an action. `source` is the deciding rule's; an action that no rule names has none. */
export type Ruling =
  | { verdict: "allow"; source?: string }
  | { verdict: "ask"; reason: string; source: string }
  | { verdict: "deny"; reason: string; source: string };

/** `unpinnable` is a file in the project that `paddock trust` does not cover. */
export type Distrust = "untrusted" | "changed" | "added" | "unpinnable";

export interface Layer {
  kind: "administrator" | "user" | "tenant" | "project" | "agent" | "flag";
  file: string;
  rules: PolicyFile;
  /** Only a layer with standing can grant anything or raise a built-in limit. */
  standing: boolean;
  /** Why it has none. */
  distrust?: Distrust;
  /** It has standing only while it stays as it is. */
  pinned?: boolean;
  /** For an administrator's layer that came from a URL. */
  shared?: SharedFacts;
  /** For a server's project that is not the operator's own: the secrets that it is allowed. */
  ownSecrets?: readonly string[];
  placeOf(path: KeyPath): string;
}

type FileList = keyof NonNullable<PolicyFile["files"]>;
export type LimitName = "max_steps" | "max_seconds" | "max_cost_usd" | "max_tokens";

export interface Policy {
  layers: readonly Layer[];
  files: Record<FileList, Rule[]>;
  /** The first that covers a request is added to it. */
  credentials: CredentialRule[];
  limits: {
    max_steps: Rule<number>;
    max_seconds: Rule<number>;
    max_cost_usd: Rule<number> | undefined;
    max_tokens: Rule<number> | undefined;
  };
  /** For a child agent: those of each agent above it, which a lower one of its own would hide. */
  limitsAbove?: ReadonlyArray<Policy["limits"]>;
  /** Each spans all that its layer governs, so none stands in for another. */
  dailyCaps: Array<Rule<number> & { layer: Layer }>;
  /** The strongest sandbox that any file asks for. */
  sandbox: Rule<SandboxStrength> | undefined;
  resources: Record<"memory_mb" | "processes", Rule<number> | undefined>;
  audit: { required: Rule<true> | undefined; anchors: Rule[] };
  ui: { image_hosts: Rule[]; destructive: Rule<true> | undefined };
  /** A sentence for each file whose grants were passed over, with what to do. */
  ignoredGrants: string[];
}

/** The limits that one run asks for: by flag, unless it is a request to the API. */
export type LimitFlags = Partial<Record<LimitName, number>> & {
  askedBy?: "request";
  /** Those that an earlier turn asked for, which give way to a policy that has grown stricter. */
  inherited?: readonly LimitName[];
};

const OF_REQUEST = "the request's ";

/** The source of such a limit. */
export function askedSource(name: LimitName, { askedBy }: Pick<LimitFlags, "askedBy">): string {
  return askedBy === "request" ? OF_REQUEST + name : `--${name.replaceAll("_", "-")}`;
}

export function isAsked({ source }: Rule<number>): boolean {
  return source.startsWith("--") || source.startsWith(OF_REQUEST);
}

/** Restrictions add up across the layers; grants count only where the layer has standing. */
export function combineLayers(layers: readonly Layer[], flags: LimitFlags = {}): Policy {
  const withStanding = layers.filter((layer) => layer.standing);
  const required = layers.find((layer) => layer.rules.audit?.required);
  return {
    layers,
    files: {
      deny: layers.flatMap((layer) => listOf(layer, "files", "deny")),
      read_only: layers.flatMap((layer) => listOf(layer, "files", "read_only")),
      mount: grantedList(layers, "files", "mount"),
      reveal: grantedList(layers, "files", "reveal"),
    },
    credentials: grantedCredentials(layers, grantingLayers(layers, "network", "credentials")),
    limits: {
      max_steps: limitOrBuiltIn(layers, "max_steps", flags),
      max_seconds: limitOrBuiltIn(layers, "max_seconds", flags),
      max_cost_usd: lowestLimit(layers, "max_cost_usd", flags),
      max_tokens: lowestLimit(layers, "max_tokens", flags),
    },
    dailyCaps: settings(layers, "limits", "daily_cost_usd"),
    sandbox: strongestSandbox(layers),
    resources: {
      memory_mb: settings(layers, "sandbox", "memory_mb")[0],
      processes: settings(layers, "sandbox", "processes")[0],
    },
    audit: {
      required: required && { value: true, source: required.placeOf(["audit", "required"]) },
      anchors: withStanding.flatMap(({ rules, placeOf }) =>
        rules.audit?.anchor ? [{ value: rules.audit.anchor, source: placeOf(["audit", "anchor"]) }] : [],
      ),
    },
    ui: { image_hosts: grantedList(layers, "ui", "image_hosts"), destructive: destructiveFrames(layers) },
    ignoredGrants: ignoredGrants(layers),
  };
}

/** `true` is a grant, and `false` a restriction. */
function destructiveFrames(layers: readonly Layer[]): Rule<true> | undefined {
  if (layers.some(({ rules }) => rules.ui?.destructive === false)) return undefined;
  const layer = layers.find(({ rules, standing }) => standing && rules.ui?.destructive);
  return layer && { value: true, source: layer.placeOf(["ui", "destructive"]) };
}

/** Every layer's value for one number, the lowest first. */
function settings(layers: readonly Layer[], section: "limits" | "sandbox", name: string) {
  const set = layers.flatMap((layer) => {
    const value = settingOf(layer, section, name) as number | undefined;
    return value === undefined ? [] : [{ value, source: layer.placeOf([section, name]), layer }];
  });
  return set.toSorted((a, b) => a.value - b.value);
}

function lowestLimit(layers: readonly Layer[], name: LimitName, flags: LimitFlags): Rule<number> | undefined {
  const [lowest] = settings(layers, "limits", name);
  const ofFiles = lowest && { value: lowest.value, source: lowest.source };
  return askedLimit(name, flags, ofFiles) ?? ofFiles;
}

function askedLimit(name: LimitName, flags: LimitFlags, ceiling?: Rule<number>): Rule<number> | undefined {
  const flag = flags[name];
  if (flag === undefined) return undefined;
  const source = askedSource(name, flags);
  if (ceiling && flag > ceiling.value) {
    if (flags.inherited?.includes(name)) return undefined;
    throw new PaddockError(
      "usage",
      `${flags.askedBy ? name : source} ${flag} is above the limit of ${ceiling.value} in ${ceiling.source}.`,
      `Ask for less, or raise the limit ${ceiling.source === BUILT_IN ? "in the operator's policy.yaml" : "there"}.`,
    );
  }
  return { value: flag, source };
}

/** A flag can raise a built-in limit. A request can only lower the one that would hold without it. */
function limitOrBuiltIn(
  layers: readonly Layer[],
  name: keyof typeof BUILT_IN_LIMITS,
  flags: LimitFlags,
): Rule<number> {
  const builtIn = BUILT_IN_LIMITS[name];
  const ofFiles = lowestLimit(layers, name, {});
  const mayRaise = settings(layers, "limits", name).some(({ layer }) => layer.standing);
  const inForce =
    ofFiles && (ofFiles.value <= builtIn || mayRaise) ? ofFiles : { value: builtIn, source: BUILT_IN };
  return askedLimit(name, flags, flags.askedBy ? inForce : ofFiles) ?? inForce;
}

function strongestSandbox(layers: readonly Layer[]): Rule<SandboxStrength> | undefined {
  for (const value of SANDBOX_STRENGTHS.toReversed()) {
    const layer = layers.find((candidate) => candidate.rules.sandbox?.require === value);
    if (layer) return { value, source: layer.placeOf(["sandbox", "require"]) };
  }
  return undefined;
}

/** Refuses a sandbox that is weaker than a policy file requires. */
export function requireSandbox(policy: Policy, strength: SandboxStrength): void {
  const required = policy.sandbox;
  if (!required || SANDBOX_STRENGTHS.indexOf(strength) >= SANDBOX_STRENGTHS.indexOf(required.value)) return;
  const rule = `${required.source} requires a sandbox of strength "${required.value}"`;
  if (strength === "none") {
    throw new PaddockError("refused", `--no-sandbox is refused: ${rule}.`, "Run without --no-sandbox.");
  }
  throw new PaddockError(
    "refused",
    `${rule}, and the strongest one here is "${strength}".`,
    `Set sandbox.require to "${strength}" in that file, if that is enough for you.`,
  );
}

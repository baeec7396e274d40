import type { KeyPath } from "../base/config/document.ts";
import { PaddockError } from "../base/errors.ts";
import { LIMITS } from "../base/limits.ts";
import type { PolicyFile } from "./schema.ts";

export const SANDBOX_STRENGTHS = ["none", "os", "container", "gvisor"] as const;
export type SandboxStrength = (typeof SANDBOX_STRENGTHS)[number];

export const BUILT_IN = "the built-in policy";

/** A value with the place that set it: `file:line`, a flag, or the built-in policy. */
export interface Rule<T = string> {
  value: T;
  source: string;
}

export interface Layer {
  rules: PolicyFile;
  /** Only a layer with standing can grant anything or raise a built-in limit. */
  standing: boolean;
  placeOf(path: KeyPath): string;
}

type FileList = keyof NonNullable<PolicyFile["files"]>;
export type LimitName = "max_steps" | "max_seconds";

export interface Policy {
  layers: readonly Layer[];
  files: Record<FileList, Rule[]>;
  limits: Record<LimitName, Rule<number>>;
  /** The strongest sandbox that any file asks for. */
  sandbox: Rule<SandboxStrength> | undefined;
  /** The grants that were passed over because their layer has no standing. */
  ignoredGrants: Rule[];
}

export type LimitFlags = Partial<Record<LimitName, number>>;

/** Restrictions add up across the layers; grants count only where the layer has standing. */
export function combineLayers(layers: readonly Layer[], flags: LimitFlags = {}): Policy {
  const withStanding = layers.filter((layer) => layer.standing);
  const without = layers.filter((layer) => !layer.standing);
  return {
    layers,
    files: {
      deny: fileRules(layers, "deny"),
      read_only: fileRules(layers, "read_only"),
      mount: fileRules(withStanding, "mount"),
      reveal: fileRules(withStanding, "reveal"),
    },
    limits: {
      max_steps: lowestLimit(layers, "max_steps", LIMITS.defaultSteps, flags.max_steps),
      max_seconds: lowestLimit(layers, "max_seconds", LIMITS.defaultTurnSeconds, flags.max_seconds),
    },
    sandbox: strongestSandbox(layers),
    ignoredGrants: [...fileRules(without, "mount"), ...fileRules(without, "reveal")],
  };
}

function fileRules(layers: readonly Layer[], list: FileList): Rule[] {
  return layers.flatMap((layer) =>
    (layer.rules.files?.[list] ?? []).map((value, index) => ({
      value,
      source: layer.placeOf(["files", list, index]),
    })),
  );
}

function lowestLimit(
  layers: readonly Layer[],
  name: LimitName,
  builtIn: number,
  flag?: number,
): Rule<number> {
  const set = layers.flatMap((layer) => {
    const value = layer.rules.limits?.[name];
    return value === undefined ? [] : [{ value, source: layer.placeOf(["limits", name]), layer }];
  });
  const [lowest] = set.toSorted((a, b) => a.value - b.value);
  if (flag !== undefined) {
    const source = `--${name.replace("_", "-")}`;
    if (lowest && flag > lowest.value) {
      throw new PaddockError(
        "usage",
        `${source} ${flag} is above the limit of ${lowest.value} in ${lowest.source}.`,
        "Lower the flag, or raise the limit in that file.",
      );
    }
    return { value: flag, source };
  }
  const mayRaise = set.some(({ layer }) => layer.standing);
  if (!lowest || (lowest.value > builtIn && !mayRaise)) return { value: builtIn, source: BUILT_IN };
  return { value: lowest.value, source: lowest.source };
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

import type { Policy, Ruling } from "./policy.ts";

export const RUNTIME_NAMES = [
  "native",
  "codex",
  "claude-code",
  "qwen-code",
  "acp",
  "cursor",
  "command",
  "open",
] as const;
export type RuntimeName = (typeof RUNTIME_NAMES)[number];

/** `names` go from the one that was requested, through any aliases, to the resolved one. */
export function decideModel(_policy: Policy, _names: readonly string[]): Ruling {
  return { verdict: "allow" };
}

export function decideRuntime(_policy: Policy, _name: RuntimeName): Ruling {
  return { verdict: "allow" };
}

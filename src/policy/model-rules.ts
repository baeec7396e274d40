import { BUILT_IN, type Policy, type Ruling } from "./policy.ts";
import { matchesWildcard } from "./wildcards.ts";

/** What an agent file or `--runtime` can name. */
export const AGENT_RUNTIMES = [
  "native",
  "codex",
  "claude-code",
  "qwen-code",
  "acp",
  "cursor",
  "command",
] as const;
export type AgentRuntime = (typeof AGENT_RUNTIMES)[number];
export const RUNTIME_NAMES = [...AGENT_RUNTIMES, "open"] as const;
export type RuntimeName = (typeof RUNTIME_NAMES)[number];

const SUBJECTS = { models: "the model", runtimes: "the runtime" };

/** `names` go from the one that was requested, through any aliases, to the resolved one. */
export function decideModel(policy: Policy, names: readonly string[]): Ruling {
  return decideName(policy, "models", names);
}

/** Tells a refusal by these rules from one by a limit, in a session's log. */
export function isModelRefusal(reason: string): boolean {
  return reason.startsWith(`${SUBJECTS.models} `);
}

export function decideRuntime(policy: Policy, name: RuntimeName): Ruling {
  const ruling = decideName(policy, "runtimes", [name]);
  if (name !== "cursor" || ruling.verdict !== "allow") return ruling;
  // Cursor needs its own key inside the sandbox, so to name it is a grant.
  const granted = decideName(
    { ...policy, layers: policy.layers.filter(({ standing }) => standing) },
    "runtimes",
    [name],
  );
  if (granted.source) return granted;
  return {
    verdict: "deny",
    reason: "the runtime cursor runs only where runtimes.allow names it",
    source: BUILT_IN,
  };
}

/** Any name may be denied. The last must be on every allow list. */
function decideName({ layers }: Policy, section: "models" | "runtimes", names: readonly string[]): Ruling {
  const subject = SUBJECTS[section];
  const indexIn = (patterns: readonly string[], name: string) =>
    patterns.findIndex((pattern) => matchesWildcard(pattern.toLowerCase(), name.toLowerCase()));

  for (const { rules, placeOf } of layers) {
    const denied = rules[section]?.deny ?? [];
    for (const name of names) {
      const index = indexIn(denied, name);
      if (index === -1) continue;
      const reason = `${subject} ${name} is denied by the rule "${denied[index]}"`;
      return { verdict: "deny", reason, source: placeOf([section, "deny", index]) };
    }
  }
  const resolved = names.at(-1) ?? "";
  let source: string | undefined;
  for (const { rules, placeOf } of layers) {
    const allowed = rules[section]?.allow;
    if (allowed === undefined) continue;
    const index = indexIn(allowed, resolved);
    if (index === -1) {
      const reason = `${subject} ${resolved} is not in ${section}.allow`;
      return { verdict: "deny", reason, source: placeOf([section, "allow"]) };
    }
    source ??= placeOf([section, "allow", index]);
  }
  return source === undefined ? { verdict: "allow" } : { verdict: "allow", source };
}

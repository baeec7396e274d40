import type { Agent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { type Demands, decideEnforceable, type Reach } from "../../policy/enforceability.ts";
import { decideRuntime, type RuntimeName } from "../../policy/model-rules.ts";
import type { Policy, Ruling } from "../../policy/policy.ts";
import { RUNTIMES } from "../../runtimes/catalogue.ts";

export function reachOf(name: RuntimeName): Reach {
  if (name === "native") return { tools: true, models: true };
  // The runtime that is opened is judged as well, and answers for its own model calls.
  if (name === "open") return { tools: false, models: true };
  const { asksFirst, protocols } = RUNTIMES[name];
  return { tools: asksFirst, models: protocols.length > 0 };
}

/** Whether the `runtimes` rules let it run, and whether it could then enforce the others. */
export function judgeRuntime(policy: Policy, name: RuntimeName, agent: Agent | undefined): Ruling {
  const byName = decideRuntime(policy, name);
  if (byName.verdict !== "allow") return byName;
  const enforceable = decideEnforceable(demandsOf(policy, agent), name, reachOf(name));
  return enforceable.verdict === "allow" ? byName : enforceable;
}

export function requireRuntime(policy: Policy, name: RuntimeName, agent: Agent): void {
  const ruling = judgeRuntime(policy, name, agent);
  if (ruling.verdict === "allow") return;
  const remedy =
    decideRuntime(policy, name).verdict === "allow"
      ? `To run it without that rule, name ${name} in that file's runtimes.allow, beside every other runtime that you use. In an agent file, that goes under policy.`
      : "Change that rule.";
  throw new PaddockError("refused", `The runtime is refused: ${ruling.reason} (${ruling.source}).`, remedy);
}

function demandsOf({ layers }: Policy, agent: Agent | undefined): readonly Demands[] {
  const { file, definition } = agent ?? {};
  if (!file || !definition?.tools) return layers;
  const own = agent?.layer ?? { rules: {}, placeOf: () => file };
  return [...layers, { ...own, agentTools: { value: definition.tools, source: file } }];
}

import { type Agent, placeOfAgent } from "../../agents/agent.ts";
import { PaddockError } from "../../base/errors.ts";
import { HOW_TO_TRUST } from "../../base/trust-remedy.ts";
import { type Demands, decideEnforceable, type Reach } from "../../policy/enforceability.ts";
import { decideRuntime, RUNTIME_NAMES, type RuntimeName } from "../../policy/model-rules.ts";
import { BUILT_IN, type Policy, type Ruling } from "../../policy/policy.ts";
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

export function requireRuntime(policy: Policy, name: RuntimeName, agent: Agent, home: string): void {
  const ruling = judgeRuntime(policy, name, agent);
  if (ruling.verdict === "allow") return;
  const message = `The runtime is refused: ${ruling.reason} (${ruling.source}).`;
  throw new PaddockError("refused", message, remedyFor(policy, name, agent, home));
}

function remedyFor(policy: Policy, name: RuntimeName, agent: Agent, home: string): string {
  const { verdict, source } = decideRuntime(policy, name);
  if (verdict === "allow") {
    // A list shuts out what it does not name, so this one keeps all that can enforce the rules.
    const demands = demandsOf(policy, agent);
    const kept = RUNTIME_NAMES.filter(
      (other) => decideEnforceable(demands, other, reachOf(other)).verdict === "allow",
    );
    const line = `runtimes: { allow: [${[...kept, name].join(", ")}] }`;
    return `To run it without that rule, name it in that file's runtimes.allow: \`${line}\`. In an agent file, that goes under policy.`;
  }
  if (source !== BUILT_IN) return "Change that rule.";
  const file = policy.layers.find(({ kind }) => kind === "user")?.file ?? `${home}/policy.yaml`;
  return `Add \`runtimes: { allow: [native, ${name}] }\` to ${file}, with every other runtime that you use. For a project's policy to count, ${HOW_TO_TRUST}.`;
}

function demandsOf({ layers }: Policy, agent: Agent | undefined): readonly Demands[] {
  if (!agent?.definition.tools) return layers;
  const file = placeOfAgent(agent);
  const own = agent.layer ?? { rules: {}, placeOf: () => file };
  return [...layers, { ...own, agentTools: { value: agent.definition.tools, source: file } }];
}

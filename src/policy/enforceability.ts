import { listOf } from "./grants.ts";
import type { RuntimeName } from "./model-rules.ts";
import type { Layer, Rule, Ruling } from "./policy.ts";

/** What passes the gate when a runtime works. */
export interface Reach {
  /** Its tool calls, before they run. */
  tools: boolean;
  models: boolean;
}

/** What a runtime is judged by: a policy file, or an agent file with its `tools`. */
export interface Demands extends Pick<Layer, "rules" | "placeOf"> {
  agentTools?: Rule<readonly string[]>;
}

/** The limits that are counted at model calls. */
const METERED_LIMITS = ["max_cost_usd", "max_tokens", "max_steps", "daily_cost_usd"] as const;

/** A file's rule must not lapse unnoticed, so only that same file can let in a runtime that cannot enforce it. */
export function decideEnforceable(files: readonly Demands[], name: RuntimeName, reach: Reach): Ruling {
  for (const file of files.filter(({ rules }) => !rules.runtimes?.allow?.includes(name))) {
    const [toolRule] = reach.tools ? [] : toolRules(file);
    if (toolRule) return refusal(`the runtime ${name} asks about no tool call`, toolRule);
    const [modelRule] = reach.models ? [] : modelRules(file);
    if (modelRule) return refusal(`the runtime ${name} passes no model gateway`, modelRule);
  }
  return { verdict: "allow" };
}

function refusal(lack: string, { value, source }: Rule): Ruling {
  return { verdict: "deny", reason: `${lack}, so it cannot enforce the rule "${value}"`, source };
}

function toolRules(file: Demands): Rule[] {
  const { rules, placeOf, agentTools } = file;
  const found = [...listed(file, "tools", "deny"), ...listed(file, "tools", "ask")];
  const fallback = rules.tools?.default ?? "allow";
  if (fallback !== "allow") {
    found.push({ value: `tools.default: ${fallback}`, source: placeOf(["tools", "default"]) });
  }
  return [...found, ...(agentTools ? onlyThese("tools", agentTools) : [])];
}

function modelRules(file: Demands): Rule[] {
  const { rules, placeOf } = file;
  const allowed = rules.models?.allow;
  const caps = METERED_LIMITS.filter((limit) => rules.limits?.[limit] !== undefined);
  return [
    ...listed(file, "models", "deny"),
    ...(allowed ? onlyThese("models.allow", { value: allowed, source: placeOf(["models", "allow"]) }) : []),
    ...caps.map((cap) => ({
      value: `limits.${cap}: ${rules.limits?.[cap]}`,
      source: placeOf(["limits", cap]),
    })),
  ];
}

function listed(file: Demands, section: "tools" | "models", list: string): Rule[] {
  return listOf(file, section, list).map(({ value, source }) => ({
    value: `${section}.${list}: ${value}`,
    source,
  }));
}

/** A list that takes everything is no rule. */
function onlyThese(key: string, { value, source }: Rule<readonly string[]>): Rule[] {
  return value.includes("*") ? [] : [{ value: `${key}: [${value.join(", ")}]`, source }];
}

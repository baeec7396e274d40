import { resolve } from "node:path";
import { beneath } from "../base/paths.ts";
import type { Decision, WorkspaceMode } from "../events/schema.ts";
import type { FileRules } from "../policy/file-rules.ts";
import type { Policy } from "../policy/policy.ts";
import { matchesTool, toolRestriction } from "../policy/tool-rules.ts";
import type { ToolAction } from "./action.ts";

/** All that a decision depends on. */
export interface Terms {
  policy: Policy;
  /** The agent's own list of tools, if it has one. */
  agentTools?: readonly string[];
  workspace: { path: string; cwd: string; mode: WorkspaceMode; sandboxed: boolean; rules: FileRules };
}

const ALLOW: Decision = { verdict: "allow" };

function deny(reason: string, source: string): Decision {
  return { verdict: "deny", reason, source };
}

export function decideStep(terms: Terms, stepsTaken: number): Decision {
  const limit = terms.policy.limits.max_steps;
  return stepsTaken < limit.value ? ALLOW : deny(`max_steps of ${limit.value} is reached`, limit.source);
}

export function decideToolName(terms: Terms, name: string, effect: ToolAction["effect"]): Decision {
  const { mode, sandboxed } = terms.workspace;
  // Only a sandbox can keep a command from writing.
  if (mode === "read_only" && (effect === "edits" || (effect === "runs" && !sandboxed))) {
    return deny(`${name} could change files`, "read-only mode");
  }
  if (terms.agentTools && !terms.agentTools.some((pattern) => matchesTool(pattern, name))) {
    return deny(`${name} is not one of this agent's tools`, "the agent file");
  }
  const restriction = toolRestriction(terms.policy.layers, name);
  if (!restriction) return ALLOW;
  if (restriction.value === "ask") {
    return deny(`${name} needs approval, which this version cannot ask for`, restriction.source);
  }
  return deny(`${name} is denied`, restriction.source);
}

/** The sandbox enforces the file rules. Checking here too gives the model and the log the rule by name. */
export function decideTool(terms: Terms, action: ToolAction): Decision {
  const byName = decideToolName(terms, action.name, action.effect);
  if (byName.verdict === "deny" || action.path === undefined) return byName;

  const { workspace } = terms;
  const path = beneath(workspace.path, resolve(workspace.cwd, action.path));
  const protection = path === undefined ? undefined : workspace.rules.ofFile(path);
  if (!protection) return ALLOW;
  const { kind, rule } = protection;
  if (kind === "denied") return deny(`${path} is hidden by the rule "${rule.value}"`, rule.source);
  if (action.effect === "reads") return ALLOW;
  if (kind === "read_only") return deny(`${path} is read-only by the rule "${rule.value}"`, rule.source);
  if (workspace.mode === "staged") return ALLOW;
  return deny(`${path} is a governing file, which only a staged run may change`, rule.source);
}

import * as z from "zod";
import { positiveInteger, seconds, section } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";
import { suggest } from "../base/wording.ts";
import { isServerAnchor } from "./anchor-places.ts";
import { RUNTIME_NAMES } from "./model-rules.ts";
import { hostPattern, networkSchema } from "./network/schema.ts";
import { SANDBOX_STRENGTHS } from "./policy.ts";
import { sharedSchema } from "./shared/schema.ts";
import { patternProblem, prefixReading, shellPatternOf } from "./shell/pattern.ts";
import { isToolPattern, TOOL_NAMES } from "./tool-rules.ts";

const pathPattern = z
  .string()
  .trim()
  .min(1)
  .max(1024)
  .refine(
    (pattern) => !pattern.startsWith("!"),
    "cannot be negated; list only the paths that the rule covers",
  )
  .refine((pattern) => !pattern.includes("\\"), "must use forward slashes")
  .refine((pattern) => !pattern.split("/").includes(".."), "cannot contain ..; use an absolute path")
  .refine((pattern) => !/^~[^/$]/.test(pattern), "cannot name another user's home; use an absolute path");

function nameProblem(pattern: string): string | undefined {
  return isToolPattern(pattern) ? undefined : `names no tool. ${suggest(pattern, TOOL_NAMES)}`;
}

function ruleProblem(rule: string): string | undefined {
  const pattern = shellPatternOf(rule);
  if (pattern !== undefined) return patternProblem(pattern);
  const [name = "", ...rest] = rule.split("(");
  const command = /^(?:bash|sh|shell|run_shell_command)\s*\((.+)\)$/is.exec(rule)?.[1]?.trim();
  if (command) return `must be written shell(PATTERN): shell(${prefixReading(command) ?? command})`;
  if (/^(bash|sh)$/i.test(rule)) return "names no tool. Write shell, or shell(PATTERN) for some commands";
  if (rest.length === 0 && !isToolPattern(rule)) {
    const asCommand = `For a command, write shell(${rule.replace(/[\s:]*\*?$/, " *")})`;
    return /\s/.test(rule) ? `names no tool. ${asCommand}` : `${nameProblem(rule)} ${asCommand}`;
  }
  if (rest.length === 0 || !isToolPattern(name.trim())) return nameProblem(name.trim());
  if (name.trim() === "shell") return "must be written shell(PATTERN)";
  return "has arguments, which only shell takes. Put paths under files, and hosts under network";
}

function checked(problemOf: (text: string) => string | undefined) {
  return z
    .string()
    .trim()
    .max(LIMITS.shellRuleCharacters)
    .superRefine((text, context) => {
      const problem = problemOf(text);
      if (problem) context.addIssue(problem);
    });
}

export const toolName = checked((name) =>
  name.includes("(") ? "takes a name only. Put shell(PATTERN) rules under policy.tools" : nameProblem(name),
);

function list<Item extends z.ZodType>(item: Item, description: string) {
  return z.array(item).optional().describe(description);
}

const toolRule = checked(ruleProblem);
const modelPattern = z.string().trim().min(1).max(256);
const runtimeName = z.enum(RUNTIME_NAMES);
export const dollars = z.number().positive().max(LIMITS.costCapUsd);
const files = section({
  deny: list(
    pathPattern,
    "Paths that cannot be read, and are never applied. Patterns read as in .gitignore.",
  ),
  read_only: list(pathPattern, "Paths that can be read, and are never applied."),
  mount: list(pathPattern, "A grant: folders outside the project that are shown, read-only."),
  reveal: list(pathPattern, "A grant: files to show that the built-in policy hides."),
});

const tools = section({
  default: z.enum(["allow", "ask", "deny"]).optional().describe("For calls that no list of this file names."),
  allow: list(toolRule, "Tool names, or shell(PATTERN), that this file's default does not apply to."),
  ask: list(toolRule, "Tool names, or shell(PATTERN), that need a person's approval."),
  deny: list(toolRule, "Tool names, or shell(PATTERN), that never run."),
});

const sandbox = section({
  require: z.enum(SANDBOX_STRENGTHS).optional().describe("The weakest sandbox that a run may use."),
  memory_mb: positiveInteger.optional().describe("The most memory, in MiB."),
  processes: positiveInteger.optional().describe("The most processes and threads at once."),
});

const limits = section({
  max_steps: positiveInteger.optional().describe("Model calls in a turn."),
  max_seconds: seconds.optional().describe("Working time in a turn."),
  max_cost_usd: dollars.optional().describe("What a session may cost."),
  max_tokens: positiveInteger.optional().describe("Tokens in a session, input and output."),
  daily_cost_usd: dollars.optional().describe("What all that this file governs may cost in a day."),
});

const models = section({
  allow: list(modelPattern, "PROVIDER/MODEL patterns, one of which the resolved name must match."),
  deny: list(modelPattern, "Patterns that neither the resolved name nor an alias on the way may match."),
  provider_tools: list(
    modelPattern,
    "A grant: tools and request fields that act at the provider, such as web_search*, which the gateway would remove.",
  ),
});

const runtimes = section({
  allow: list(runtimeName, "The only runtimes that may run. To name cursor is a grant."),
  deny: list(runtimeName, "Runtimes that never run."),
});

const audit = section({
  required: z.boolean().optional().describe("An action that cannot be recorded does not run."),
  anchor: z
    .string()
    .trim()
    .min(1)
    .refine(
      (place) => /^(\/|~\/|~$)/.test(place) || isServerAnchor(place),
      "is a relative path. Give an absolute one, or one that starts with ~/. For a server, give its URL or provider:NAME",
    )
    .optional()
    .describe(
      "A grant: a folder that gets the signed checkpoints, or a team's server, as its URL or provider:NAME.",
    ),
});

const ui = section({
  image_hosts: list(hostPattern, "A grant: hosts that an agent's frames may load images from."),
  destructive: z.boolean().optional().describe("A grant: frames may offer destructive actions."),
});

export const policySchema = section({
  files: files.optional().describe("What an agent may read and change."),
  tools: tools.optional().describe("Which calls run, ask or are denied."),
  sandbox: sandbox.optional().describe("The sandbox's strength and resources."),
  limits: limits.optional().describe("Caps on work and money. The lowest of all layers holds."),
  models: models.optional().describe("Which models may be called."),
  runtimes: runtimes.optional().describe("Which agents may run."),
  network: networkSchema.optional().describe("Which hosts may be reached. allow and ask are grants."),
  audit: audit.optional().describe("The signed record."),
  ui: ui.optional().describe("What an agent's frames may show."),
});

/** The administrator's file and the user's own may also point to a shared policy. */
export const ownPolicySchema = section({
  ...policySchema.shape,
  shared: sharedSchema
    .optional()
    .describe("A signed policy at a URL. Only the administrator's file and the user's own may name one."),
});

export type PolicyFile = z.infer<typeof policySchema>;

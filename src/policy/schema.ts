import * as z from "zod";
import { positiveInteger, seconds, section } from "../base/config/fields.ts";
import { suggest } from "../base/wording.ts";
import { SANDBOX_STRENGTHS } from "./policy.ts";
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

export const toolPattern = z.string().superRefine((pattern, context) => {
  if (pattern.includes("(")) {
    context.addIssue("has arguments, but this version matches tools by name only");
  } else if (!isToolPattern(pattern)) {
    context.addIssue(`names no tool. ${suggest(pattern, TOOL_NAMES)}`);
  }
});

/** Accepting one of these would let a user believe in a rule that nothing enforces. */
const notEnforced = z.custom<never>(() => false, "is not enforced by this version of Paddock").optional();

export const policySchema = section({
  files: section({
    deny: z.array(pathPattern).optional(),
    read_only: z.array(pathPattern).optional(),
    mount: z.array(pathPattern).optional(),
    reveal: z.array(pathPattern).optional(),
  }).optional(),
  tools: section({
    default: z.enum(["allow", "ask", "deny"]).optional(),
    allow: z.array(toolPattern).optional(),
    ask: z.array(toolPattern).optional(),
    deny: z.array(toolPattern).optional(),
  }).optional(),
  sandbox: section({
    require: z.enum(SANDBOX_STRENGTHS).optional(),
    memory_mb: notEnforced,
    processes: notEnforced,
  }).optional(),
  limits: section({
    max_steps: positiveInteger.optional(),
    max_seconds: seconds.optional(),
    max_cost_usd: notEnforced,
    max_tokens: notEnforced,
    daily_cost_usd: notEnforced,
  }).optional(),
  models: notEnforced,
  runtimes: notEnforced,
  network: notEnforced,
  audit: notEnforced,
  ui: notEnforced,
});

export type PolicyFile = z.infer<typeof policySchema>;

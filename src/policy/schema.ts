import * as z from "zod";
import { positiveInteger, seconds, section } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";
import { suggest } from "../base/wording.ts";
import { RUNTIME_NAMES } from "./model-rules.ts";
import { hostPattern, networkSchema } from "./network/schema.ts";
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

const modelPattern = z.string().trim().min(1).max(256);
const runtimeName = z.enum(RUNTIME_NAMES);
const dollars = z.number().positive().max(LIMITS.costCapUsd);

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
    memory_mb: positiveInteger.optional(),
    processes: positiveInteger.optional(),
  }).optional(),
  limits: section({
    max_steps: positiveInteger.optional(),
    max_seconds: seconds.optional(),
    max_cost_usd: dollars.optional(),
    max_tokens: positiveInteger.optional(),
    daily_cost_usd: dollars.optional(),
  }).optional(),
  models: section({
    allow: z.array(modelPattern).optional(),
    deny: z.array(modelPattern).optional(),
  }).optional(),
  runtimes: section({
    allow: z.array(runtimeName).optional(),
    deny: z.array(runtimeName).optional(),
  }).optional(),
  network: networkSchema.optional(),
  audit: section({
    required: z.boolean().optional(),
    anchor: z.string().trim().min(1).optional(),
  }).optional(),
  ui: section({
    image_hosts: z.array(hostPattern).optional(),
    destructive: z.boolean().optional(),
  }).optional(),
});

export type PolicyFile = z.infer<typeof policySchema>;

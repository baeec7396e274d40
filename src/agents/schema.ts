import * as z from "zod";
import { section, variableName } from "../base/config/fields.ts";
import { policySchema, toolPattern } from "../policy/schema.ts";

const notSupported = z.custom<never>(() => false, "is not supported by this version of Paddock").optional();

const variableValue = z.preprocess(
  (value) => (typeof value === "boolean" ? String(value) : value),
  z.string().refine((value) => !value.includes("\0"), "cannot hold a zero byte"),
);

export const agentSchema = section({
  name: z.string().trim().min(1).max(64).optional(),
  description: z.string().optional(),
  runtime: z.enum(["native"]).optional(),
  model: z.string().min(1).optional(),
  instructions: z.string().optional(),
  mode: z.enum(["write", "read_only"]).optional(),
  tools: z.array(toolPattern).optional(),
  env: z.record(variableName, variableValue).optional(),
  secrets: z.array(variableName).optional(),
  policy: policySchema.optional(),
  mcp_servers: notSupported,
  skills: notSupported,
  hooks: notSupported,
  agents: notSupported,
  template: notSupported,
  command: notSupported,
  extra_args: notSupported,
});

export type AgentFile = z.infer<typeof agentSchema>;

import * as z from "zod";
import { plainName, plainValue, section, variableName } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";
import { AGENT_RUNTIMES } from "../policy/model-rules.ts";
import { policySchema, toolName } from "../policy/schema.ts";
import { bucketFoldersSchema } from "./bucket-folders.ts";
import { hooksSchema } from "./hooks.ts";
import { httpToolsSchema } from "./http-tools.ts";
import { mcpServersSchema } from "./mcp-servers.ts";
import { pluginsSchema } from "./plugins.ts";

const childNamesSchema = z
  .array(plainName, "must be a list of agents' names, such as [explore, reviewer]")
  .max(LIMITS.namedChildren);

const skillsSchema = z
  .array(
    z
      .string()
      .max(LIMITS.skillNameCharacters)
      .regex(/^[\w.*-]+$/, "must be a skill's name, in which * is a wildcard"),
  )
  .max(LIMITS.skills)
  .describe("The only skills that it has, by name. * is a wildcard. By default, all.");

export const agentSchema = section({
  name: z.string().trim().min(1).max(64).optional().describe("For people. It defaults to the file's name."),
  description: z.string().optional().describe("For people, and for an agent that may delegate to it."),
  runtime: z.enum(AGENT_RUNTIMES).optional().describe("The agent that does the work."),
  model: z.string().min(1).optional().describe("PROVIDER/MODEL or an alias, unless --model is given."),
  instructions: z.string().optional().describe("Added to the system prompt."),
  mode: z.enum(["write", "read_only"]).optional().describe("read_only is --plan."),
  tools: z.array(toolName).optional().describe("The only tools that it may use, by name. * is a wildcard."),
  env: z.record(variableName, plainValue).optional().describe("Variables for its commands."),
  secrets: z
    .array(variableName)
    .optional()
    .describe("A grant: vault secrets that become variables of the same name."),
  command: z
    .array(plainValue, "must be a list of words, such as [my-agent, --acp]")
    .min(1)
    .optional()
    .describe("A grant: the program to run, and its arguments. acp and command need it."),
  extra_args: z.array(plainValue).optional().describe("A grant: more arguments for the runtime's program."),
  policy: policySchema.optional().describe("A policy layer, with this file's standing."),
  agents: childNamesSchema
    .optional()
    .describe("The agents that it may delegate to, by name. explore is built in."),

  skills: skillsSchema.optional(),

  mcp_servers: mcpServersSchema.optional().describe("A grant: MCP servers whose tools it may call, by name."),
  http_tools: httpToolsSchema.optional().describe("A grant: tools that each make an HTTP request, by name."),

  hooks: hooksSchema
    .optional()
    .describe("A grant: commands that run around tool calls and at the end of a turn."),
  plugins: pluginsSchema
    .optional()
    .describe("A grant: plugins whose tools it gets, by name or with settings."),

  bucket_folders: bucketFoldersSchema
    .optional()
    .describe("A grant: prefixes of the bucket that it is shown as folders, by name."),

  template: plainName
    .optional()
    .describe("The template that its sandbox starts from, unless --template is given."),
});

export type AgentFile = z.infer<typeof agentSchema>;

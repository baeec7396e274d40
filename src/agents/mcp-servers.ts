import * as z from "zod";
import { plainName, plainValue, seconds, section, variableName } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";
import { endpointFields, endpointUrl } from "./endpoint.ts";
import { toolPatterns, workspaceAccess } from "./extension-fields.ts";

const KEYS_OF = { command: ["env", "secrets", "workspace"], url: ["headers", "auth"] } as const;

const serverSchema = section({
  command: z
    .array(plainValue, "must be a list of words, such as [npx, -y, my-server]")
    .min(1)
    .optional()
    .describe("A server on standard input and output, which runs in a sandbox of its own."),
  env: z.record(variableName, plainValue).optional().describe("Variables for this server alone."),
  secrets: z.array(variableName).optional().describe("Vault secrets, as variables of this server alone."),
  workspace: workspaceAccess
    .optional()
    .describe("What it may do with the project: by default write, or none if it has secrets."),
  url: endpointUrl.optional().describe("A server on streamable HTTP, reached under the network rules."),
  ...endpointFields,
  tools: toolPatterns.optional().describe("The only tools to offer, by the server's names. * is a wildcard."),
  read_only_tools: toolPatterns.optional().describe("The tools that you know to change nothing."),
  timeout_seconds: seconds.optional().describe("How long a start, or a call without progress, may take."),
}).superRefine((server, context) => {
  if ((server.command === undefined) === (server.url === undefined)) {
    return context.addIssue("must have either command or url");
  }
  const other = server.command ? "url" : "command";
  for (const key of KEYS_OF[other].filter((each) => server[each] !== undefined)) {
    context.addIssue({ code: "custom", path: [key], message: `is only for a server with a ${other}` });
  }
});

export const mcpServersSchema = z
  .record(plainName, serverSchema)
  .refine(
    (all) => Object.keys(all).length <= LIMITS.mcpServers,
    `may hold ${LIMITS.mcpServers} servers at most`,
  );

export type McpServerDefinition = z.infer<typeof serverSchema>;

/** The agent could edit code that the server runs, and so read its secrets. */
export function workspaceOf({ workspace, secrets = [] }: McpServerDefinition) {
  return workspace ?? (secrets.length > 0 ? "none" : "write");
}

// What MCP servers, plugins and hooks declare alike.
import * as z from "zod";

/** What a sandbox beside the agent's may do with the project. */
export const workspaceAccess = z.enum(["write", "read_only", "none"]);
export type WorkspaceAccess = z.infer<typeof workspaceAccess>;

export const toolPatterns = z.array(z.string().min(1).max(256));

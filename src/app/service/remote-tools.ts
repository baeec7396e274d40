import type { AgentFile } from "../../agents/schema.ts";
import { Problem } from "../../base/problem.ts";
import { requireAllowedSecrets, VAULT_REMEDY } from "../access/tenant-rules.ts";
import { writtenSecrets } from "../extensions/written-secrets.ts";
import type { Service } from "./service.ts";

/** A stored definition's servers and HTTP tools. Their URLs are judged as each is dialled, by the project's rules. */
export async function requireAllowedRemotes(service: Service, tenant: string, definition: AgentFile) {
  for (const key of ["mcp_servers", "http_tools"] as const) {
    const entries: NonNullable<AgentFile["mcp_servers"]> = definition[key] ?? {};
    for (const [name, entry] of Object.entries(entries)) {
      const { command, secrets = [], auth } = entry;
      if (command) refuseUnderLock(service, `${key}.${name}.command`);
      const [exposed] = writtenSecrets(entry);
      if (exposed) {
        const param = `${key}.${name}.${exposed.key}`;
        const message = `${param} holds a secret, which a viewer could read.`;
        throw new Problem("invalid_request", message, VAULT_REMEDY, { param });
      }
      await requireAllowedSecrets(service.app, { tenant }, auth ? [auth.secret] : secrets);
    }
  }
}

/** For a key of a stored definition that would start a program of the writer's choice. */
export function refuseUnderLock({ settings }: Service, param: string): void {
  if (!settings.lock_commands) return;
  const message = `The definition sets ${param}, and the server has lock_commands.`;
  throw new Problem("locked", message, "Leave it out, or ask the operator for an agent file.", { param });
}

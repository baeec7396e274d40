import type { Kind } from "./kinds.ts";

/** What is recorded of a decision or an outcome. The chain adds its number, time and hashes. */
export interface AuditEntry {
  kind: Kind;
  /** The project's root. An entry with neither this nor a session concerns the whole installation. */
  project?: string;
  /** The server's project that it was done in. */
  tenant?: string;
  session?: string;
  /** The call that this one was made from. */
  parent?: string;
  call?: string;
  /** The account on the host, or the key, for what a person started. */
  user?: string;
  /** The tool, model, host, secret or project. */
  name?: string;
  /** The command, path or URL. */
  target?: string;
  verdict?: "allow" | "ask" | "deny";
  reason?: string;
  /** The deciding rule's `file:line`. */
  source?: string;
  outcome?: string;
  details?: Record<string, unknown>;
}

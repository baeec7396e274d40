import type { WorkspaceAccess } from "../agents/extension-fields.ts";
import type { Mount } from "../sandbox/backend.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";

export type { WorkspaceAccess };

/** An annex is a sandbox beside the agent's, under the same rules, with processes, a home and a cache of its own. */
export interface AnnexOrder {
  /** Annexes of one name share a cache, so it must tell apart all that may not trust each other. */
  name: string;
  /** In a read-only turn, `write` is read-only too. */
  workspace: WorkspaceAccess;
  /** It gets none of the agent's. */
  env?: Record<string, string>;
  /** None may lie in the workspace. */
  mounts?: readonly Mount[];
  /** Takes the project's folders, such as `.venv/bin`, off its PATH, since the agent can put programs there. */
  avoidsProjectPrograms?: boolean;
  attached?: "pipe";
}

/** Whatever is still open when the turn ends is closed then. */
export type OpenAnnex = (order: AnnexOrder) => Promise<Sandbox>;

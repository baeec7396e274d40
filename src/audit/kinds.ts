import { KINDS } from "./line.ts";

/** The kinds that this version writes, by which a mistyped filter is told from one that matches nothing. */
export const KNOWN_KINDS = [
  ...["turn_started", "model_call", "model_result", "tool_call", "tool_result"],
  ...["connection", "connection_result", "published"],
  ...["approval_requested", "tool_held", "answer_given", "approval_answered", "approval_withdrawn"],
  ...["project_trusted", "trust_revoked", "run_refused", "audit_refused"],
  ...["vault_change_requested", "secret_set", "secret_removed", "master_key_rotated"],
  ...["notice", "compaction", "result", "staged", "applied", "undone", "discarded"],
  ...["apply_requested", "undo_requested", "apply_failed", "undo_failed"],
  ...[KINDS.checkpoint, KINDS.lost, KINDS.damage],
];

export const AUDIT_LIMITS = {
  auditLineBytes: 64 * 1024,
  auditTextCharacters: 2000,
  auditListItems: 50,
  auditBacklogBytes: 8 * 1024 * 1024,
  checkpointEntries: 1000,
  checkpointSeconds: 60,
} as const;

export const FINDING_LIMITS = {
  /** For an agent to give its version, or a version manager to say where an agent is. */
  agentQuerySeconds: 10,
  agentInstallSeconds: 1800,
} as const;

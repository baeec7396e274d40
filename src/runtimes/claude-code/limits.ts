export const CLAUDE_CODE_LIMITS = {
  /** For one folder, imports included. */
  instructionFiles: 32,
  /** Claude Code needs some time-out. After it, the call does not run. */
  approvalDays: 20,
};

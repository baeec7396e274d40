const KIB = 1024;
const MIB = 1024 * KIB;

/** Every fixed limit. `docs/limits.md` lists them, and a test keeps the two in step. */
export const LIMITS = {
  configFileBytes: MIB,
  recordingBytes: 64 * MIB,
  promptBytes: 4 * MIB,
  projectInstructionBytes: 64 * KIB,
  durationSeconds: 7 * 24 * 3600,

  defaultSteps: 1000,
  defaultTurnSeconds: 4 * 3600,
  defaultCommandSeconds: 300,
  defaultContextTokens: 128_000,

  toolOutputBytes: 100 * KIB,
  commandOutputBytes: 32 * KIB,
  readLines: 2000,
  lineCharacters: 2000,
  editBytes: 16 * MIB,
  parallelReads: 8,
  backgroundJobs: 32,
  jobLogBytes: 8 * MIB,
  guestMessageBytes: 32 * MIB,

  modelAttempts: 6,
  cutOffReplies: 3,
  retryWaitSeconds: 120,
  modelSilenceSeconds: 600,
  modelReplyBytes: 256 * MIB,

  agentMessageBytes: 32 * MIB,
  agentBurstBytes: 64 * MIB,
  agentTextBytes: 8 * MIB,
  recountedCharacters: 200_000,
  agentRecordBytes: 64 * MIB,
  agentOpenCalls: 256,
  defaultAgentSilenceSeconds: 120,
  denialPrompts: 100,
  claudeInstructionFiles: 32,
  claudeApprovalDays: 20,
  promptArgumentBytes: 120 * KIB,
  agentQuerySeconds: 10,
  agentInstallSeconds: 1800,
  terminalReplySeconds: 2,

  gatewayRequestBytes: 32 * MIB,
  gatewayRequestDepth: 128,
  gatewayRequestValues: 1_000_000,
  gatewayPendingBytes: 128 * MIB,
  gatewayCalls: 128,
  gatewayConnections: 256,
  gatewayIdleSeconds: 120,
  gatewayHeldBytes: 8 * MIB,
  gatewayCounts: 1000,

  imageTokens: 50_000,
  heldItemTokens: 1_000_000,
  builtInToolTokens: 5000,
  providerToolTokens: 100_000,

  costCapUsd: 1_000_000,
  cappedOutputTokens: 16_384,
  outputFloorTokens: 256,
  budgetWaitSeconds: 900,
  defaultApprovalSeconds: 24 * 3600,
  questionsPerTurn: 64,

  shellDepth: 32,
  shellRuleCharacters: 1024,
  registryQuerySeconds: 15,
  agentMemoryFloorBytes: 128 * MIB,
  agentProcessesFloor: 16,

  openConnections: 512,
  connectSeconds: 30,
  loggedDenials: 1000,
  loggedDenialRepeats: 20,
  loggedDeniedHosts: 1000,
  proxyHeaderBytes: 64 * KIB,
  fetchBytes: MIB,
  fetchSeconds: 30,
  fetchRedirects: 10,
  pageTextSeconds: 10,
  pageTextMemoryBytes: 256 * MIB,

  secretNameCharacters: 128,
  secretBytes: 64 * KIB,
  vaultSecrets: 1000,
  vaultBytes: 4 * MIB,

  auditLineBytes: 64 * KIB,
  auditTextCharacters: 2000,
  auditListItems: 50,
  auditBacklogBytes: 8 * MIB,
  checkpointEntries: 1000,
  checkpointSeconds: 60,
  exportWaitSeconds: 1,

  projectEntries: 2_000_000,
  sandboxMounts: 2000,
  stagedFileBytes: 1024 * MIB,
  textDiffBytes: 8 * MIB,
  diffEditLines: 4000,
  originalFiles: 2000,
  originalFileBytes: MIB,
} as const;

export function formatBytes(bytes: number): string {
  if (bytes < KIB) return `${bytes} bytes`;
  if (bytes < MIB) return `${Number((bytes / KIB).toFixed(1))} KiB`;
  return `${Number((bytes / MIB).toFixed(1))} MiB`;
}

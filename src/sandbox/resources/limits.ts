/** What the guest needs to start and to run one command. */
export const RESOURCE_LIMITS = {
  agentMemoryFloorBytes: 128 * 1024 * 1024,
  agentProcessesFloor: 16,
} as const;

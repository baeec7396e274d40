export const POLICY_LIMITS = {
  shellDepth: 32,
  shellRuleCharacters: 1024,
  leastMemoryMb: 128,
  mostMemoryMb: 16_777_216,
  leastProcesses: 32,
  mostProcesses: 4_194_304,
  registryQuerySeconds: 15,
} as const;

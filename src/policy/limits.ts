export const POLICY_LIMITS = {
  shellDepth: 32,
  shellRuleCharacters: 1024,
  registryQuerySeconds: 15,
} as const;

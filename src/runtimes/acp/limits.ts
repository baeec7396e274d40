export const ACP_LIMITS = {
  /** How often in one turn an agent is told of denied calls and asked to carry on. */
  denialPrompts: 100,
} as const;

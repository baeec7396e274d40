export const TERMINAL_LIMITS = {
  /** How long `open` waits for a terminal to answer the last of an agent's queries. */
  terminalReplySeconds: 2,
} as const;

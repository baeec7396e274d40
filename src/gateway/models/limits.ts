const MIB = 1024 * 1024;

export const GATEWAY_LIMITS = {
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
} as const;

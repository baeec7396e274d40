export const NETWORK_LIMITS = {
  openConnections: 512,
  loggedDenials: 1000,
  proxyHeaderBytes: 64 * 1024,
  fetchBytes: 1024 * 1024,
  fetchSeconds: 30,
  fetchRedirects: 10,
  pageTextSeconds: 10,
  pageTextMemoryBytes: 256 * 1024 * 1024,
} as const;

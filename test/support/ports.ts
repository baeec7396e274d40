// Nothing here needs vitest, so that global set-ups and the benchmarks can use it too.
import { once } from "node:events";
import { createServer } from "node:net";

/** Loopback ports that nothing listened on a moment ago, all different. */
export async function freePorts(amount) {
  const servers = Array.from({ length: amount }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

export async function freePort() {
  return (await freePorts(1))[0];
}

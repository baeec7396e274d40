import type { Host } from "../../base/host.ts";
import { sweepIncoming, withIncoming } from "../workspaces/incoming.ts";

/** Lends an empty folder in the home. With no server to do it, this also removes those that killed commands left. */
export async function withScratch<T>(host: Host, use: (scratch: string) => Promise<T>): Promise<T> {
  await sweepIncoming(host);
  return withIncoming(host, use);
}

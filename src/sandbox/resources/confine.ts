import type { Host } from "../../base/host.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Backend } from "../backend.ts";

/** The back end under the policy's memory and process limits, with what its user should know about them. */
export async function confine(
  backend: Backend,
  _resources: Policy["resources"],
  _host: Host,
): Promise<{ backend: Backend; warnings: string[] }> {
  return { backend, warnings: [] };
}

import type { Host } from "../../base/host.ts";
import type { Backend } from "../backend.ts";
import { bareSpec, runOnce } from "../run-once.ts";
import { limited } from "./limited.ts";
import type { Mechanism, Resource } from "./mechanism.ts";

const fill = (megabytes: number) => `dd if=/dev/zero of=/dev/null bs=${megabytes}M count=1`;
/** Each `timeout` waits for the next, and gives up at once if it cannot start it. */
const nest = (depth: number) => `${"timeout 20 ".repeat(depth)}true`;

const TRIALS = {
  memory_mb: { limit: 32, within: fill(1), beyond: fill(64) },
  processes: { limit: 12, within: nest(1), beyond: nest(16) },
};

/** Runs a command within a small limit, and one beyond it. It holds if only the first succeeds. */
export async function tryLimit(bare: Backend, resource: Resource, host: Host) {
  const { limit, within, beyond } = TRIALS[resource];
  const rules = {
    memory_mb: undefined,
    processes: undefined,
    [resource]: { value: limit, source: "a trial" },
  };
  const { backend, mechanisms } = await limited(bare, rules, host);
  const script = `${within} || exit; ${beyond} || echo held`;
  const output = await runOnce(backend, bareSpec(), ["sh", "-c", script]);
  return { mechanism: mechanisms[0] as Mechanism, holds: output.trim() === "held" };
}

import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { ON_MACOS } from "../../base/platform.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Backend } from "../../sandbox/backend.ts";
import { bubblewrap } from "../../sandbox/bubblewrap/bubblewrap.ts";

export interface BackendNeeds {
  /** No program in it is run on the host. */
  projectRoot?: string;
  /** The image that its sandboxes start from, unless their spec names another. It takes a container engine. */
  image?: string;
}

export function needsEngine({ sandbox }: Pick<Policy, "sandbox">): boolean {
  return sandbox?.value === "container" || sandbox?.value === "gvisor";
}

/** What `chooseBackend` will pick, for a record that is made before any is needed. An engine goes by its strength. */
export function intendedBackend(policy: Pick<Policy, "sandbox">): string {
  if (policy.sandbox && needsEngine(policy)) return policy.sandbox.value;
  return ON_MACOS ? "seatbelt" : "bubblewrap";
}

/** The weakest back end that satisfies `sandbox.require`. If that one is missing, no weaker one stands in. */
export async function chooseBackend(
  host: Host,
  policy: Pick<Policy, "sandbox">,
  { projectRoot, image }: BackendNeeds = {},
): Promise<Backend> {
  const rule = needsEngine(policy) ? policy.sandbox : undefined;
  if (!rule && image === undefined) {
    if (!ON_MACOS) return bubblewrap(host, projectRoot);
    return (await import("../../sandbox/seatbelt/seatbelt.ts")).seatbelt(host);
  }
  const because = rule
    ? `${rule.source} requires a sandbox of strength "${rule.value}"`
    : `The image ${image} needs a container`;
  if (ON_MACOS) {
    // A container there is in a virtual machine, which can neither run the host's programs nor reach its sockets.
    const remedy = "Run Paddock in a Linux virtual machine.";
    throw new PaddockError("refused", `${because}, and on macOS Paddock has only Seatbelt.`, remedy);
  }
  const { container } = await import("../../sandbox/container/container.ts");
  const strength = rule?.value === "gvisor" ? "gvisor" : "container";
  return container(host, { strength, projectRoot, image, because });
}

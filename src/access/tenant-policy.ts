import { isLocalhostName } from "../base/addresses.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import { grantsOf, listOf } from "../policy/grants.ts";
import { parsePattern } from "../policy/network/patterns.ts";
import { scopeOf } from "../policy/network/scopes.ts";
import { namesHostPath } from "../policy/path-matcher.ts";
import { type PolicyFile, policySchema } from "../policy/schema.ts";
import { storedLayer } from "../policy/stored-layer.ts";

const OPERATOR = "Only the operator's policy.yaml can grant that";

/** By the key of a grant: what is wrong with a value, if anything. A grant that is not here is refused. */
const JUDGES: Record<string, (value: string) => string | undefined> = {
  "network.allow": hostFault,
  "network.ask": hostFault,
  // Its secret is judged against the allowance, as it is stored and at each turn.
  "network.credentials": (value) => hostFault(value.split(" ", 1)[0] ?? ""),
  // As with any host of a project's, an image is fetched only from a public address.
  "ui.image_hosts": () => undefined,
  "ui.destructive": () => undefined,
  "files.mount": () => "would show a folder of the host",
  "files.reveal": () => "would show the secret files in a folder of the host",
  "audit.anchor": () => "would write to a folder of the host",
  "models.provider_tools": () => "would act in the operator's account at the provider, outside the sandbox",
  "runtimes.allow": () => "would put the operator's key for it in a sandbox",
};

function hostFault(text: string): string | undefined {
  const pattern = parsePattern(text);
  if (typeof pattern === "string") return pattern;
  const kind = isLocalhostName(pattern.host)
    ? "loopback"
    : pattern.range && scopeOf(pattern.range.start)?.kind;
  return kind && `is not public, but ${kind}`;
}

interface Fault {
  /** Such as `files.mount.0`. */
  key: string;
  message: string;
}

function faultsOf(policy: PolicyFile): Fault[] {
  if (Buffer.byteLength(JSON.stringify(policy)) > LIMITS.projectPolicyBytes)
    return [{ key: "", message: `The policy is over ${formatBytes(LIMITS.projectPolicyBytes)}` }];
  // A rule's source is then its key, with its place in a list.
  const layer = {
    ...storedLayer("tenant", "", policy, { standing: true }),
    placeOf: (path: readonly PropertyKey[]) => path.join("."),
  };
  const grants = grantsOf(layer).flatMap(({ key, value, source }) => {
    const judge = JUDGES[key];
    const fault = judge ? judge(value) : "goes beyond the built-in policy";
    return fault ? [{ key: source, message: `"${value}" ${fault}. ${OPERATOR}` }] : [];
  });
  const hostPaths = [...listOf(layer, "files", "deny"), ...listOf(layer, "files", "read_only")]
    .filter(({ value }) => namesHostPath(value))
    .map(({ value, source }) => ({
      key: source,
      message: `"${value}" names a path of the host. Write it from the workspace's root, as in ./secrets`,
    }));
  return [...grants, ...hostPaths];
}

/**
 * What a project's admin may write. It has standing, so it must neither name nor reach the host. A name that
 * resolves to a private address cannot be judged here: `HostRule.isPublicOnly` stops that.
 */
export const tenantPolicySchema = policySchema.superRefine((policy, context) => {
  const [fault] = faultsOf(policy);
  if (!fault) return;
  const path = fault.key ? fault.key.split(".") : [];
  context.addIssue({ code: "custom", path, message: fault.message });
});

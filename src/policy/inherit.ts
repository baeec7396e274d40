import { ignoredCredentials } from "./grants.ts";
import { combineLayers, type Layer, type LimitName, type Policy, type Rule } from "./policy.ts";

/** A child agent's policy: all of its parent's, flags included, and its own layer, which can raise no limit and add no credential. */
export function policyBeneath(parent: Policy, own: Layer | undefined): Policy {
  if (!own) return parent;
  const combined = combineLayers([...parent.layers, own]);
  const lowered = <Above extends Rule<number> | undefined>(name: LimitName, above: Above) => {
    const value = own.rules.limits?.[name];
    const isLower = value !== undefined && value < (above?.value ?? Number.POSITIVE_INFINITY);
    return isLower ? { value, source: own.placeOf(["limits", name]) } : above;
  };
  const { max_steps, max_seconds, max_cost_usd, max_tokens } = parent.limits;
  return {
    ...combined,
    // What is hidden from the parent is not in the workspace that they share.
    files: { ...combined.files, reveal: parent.files.reveal },
    credentials: parent.credentials,
    ignoredGrants: [
      ...combined.ignoredGrants,
      ...ignoredCredentials([own], parent.credentials, "a child agent has only its parent's credentials."),
    ],
    limitsAbove: [...(parent.limitsAbove ?? []), parent.limits],
    limits: {
      max_steps: lowered("max_steps", max_steps),
      max_seconds: lowered("max_seconds", max_seconds),
      max_cost_usd: lowered("max_cost_usd", max_cost_usd),
      max_tokens: lowered("max_tokens", max_tokens),
    },
  };
}

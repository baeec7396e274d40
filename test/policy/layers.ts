import { combineLayers } from "../../src/policy/policy.ts";
import { policySchema } from "../../src/policy/schema.ts";

/** A layer whose places read as `kind:key.path`. */
export function layer(kind, rules, standing = kind !== "project") {
  const placeOf = (path) => `${kind}:${path.join(".")}`;
  return { kind, file: kind, rules: policySchema.parse(rules), standing, placeOf };
}

export const policyOf = (...layers) => combineLayers(layers);
export const withTools = (tools) => policyOf(layer("user", { tools }));

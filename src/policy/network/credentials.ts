import type { Layer, Rule } from "../policy.ts";
import type { CredentialFields } from "./schema.ts";

/** An entry of `network.credentials`. Its value is how it reads to a person, and begins with its host. */
export interface CredentialRule extends Rule {
  fields: CredentialFields;
  /** The kind of layer that has it. */
  kind: Layer["kind"];
}

export function credentialsIn({ rules, placeOf, kind }: Layer): CredentialRule[] {
  return (rules.network?.credentials ?? []).map((fields, index) => ({
    value: `${fields.host} gets ${fields.secret}${mannerOf(fields)}, for ${reachOf(fields)}`,
    source: placeOf(["network", "credentials", index]),
    fields,
    kind,
  }));
}

function mannerOf({ user, header }: CredentialFields): string {
  if (user !== undefined) return ` as the password of ${user || "no user"}`;
  return header === undefined ? "" : ` in ${header}`;
}

/** The requests that it is added to. */
export function reachOf({ read_only, methods, paths }: CredentialFields): string {
  const requests = read_only ? "reads" : (methods?.join(", ") ?? "every method");
  return `${requests} on ${paths?.join(", ") ?? "every path"}`;
}

/** Those of the `granting` layers. A server's project is lent none of the operator's but for its own secrets. */
export function grantedCredentials(layers: readonly Layer[], granting: readonly Layer[]): CredentialRule[] {
  const own = layers.find(({ ownSecrets }) => ownSecrets)?.ownSecrets;
  return granting
    .flatMap(credentialsIn)
    .filter(({ kind, fields }) => !own || kind === "tenant" || own.includes(fields.secret));
}

import { BUILT_IN, type Policy, type Ruling } from "../policy.ts";

export interface Destination {
  host: string;
  port: number;
}

/** Where a URL leads, or a `HOST[:PORT]` that a person typed. Nothing if it is neither. */
export function destinationOf(text: string): Destination | undefined {
  const spelt = text.includes("://") ? text : `https://${text}`;
  if (!URL.canParse(spelt)) return undefined;
  const { hostname, port, protocol } = new URL(spelt);
  return { host: hostname, port: Number(port) || (protocol === "http:" ? 80 : 443) };
}

/** As a rule would name it. */
export function formatDestination({ host, port }: Destination): string {
  return `${host}:${port}`;
}

/** Judges the name alone, before it is looked up. */
export function decideHost(_policy: Policy, destination: Destination): Ruling {
  return { verdict: "deny", reason: `no rule allows ${formatDestination(destination)}`, source: BUILT_IN };
}

/** Judges the address that an admitted name resolved to. It never asks. */
export function decideAddress(policy: Policy, destination: Destination, _address: string): Ruling {
  return decideHost(policy, destination);
}

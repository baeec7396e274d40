import { type AddressRange, addressOf, formatIpv4, isInRange, rangeOf } from "../../base/addresses.ts";

/** A part of the address space that is not the public internet. Only `private` can be reached by a name. */
export interface Scope {
  kind: "loopback" | "unspecified" | "link-local" | "cloud metadata" | "multicast" | "reserved" | "private";
  /** A rule for a wider range than this is only a wildcard. */
  bits: number;
}

/** The first that holds an address decides. */
const SCOPES: Record<Scope["kind"], string[]> = {
  loopback: ["127.0.0.0/8", "::1"],
  unspecified: ["0.0.0.0/8", "::"],
  "link-local": ["169.254.0.0/16", "fe80::/10"],
  "cloud metadata": ["100.100.100.200", "168.63.129.16", "fd00:ec2::254", "fd20:ce::254"],
  multicast: ["224.0.0.0/4", "ff00::/8"],
  reserved: ["192.0.0.0/24", "192.88.99.0/24", "240.0.0.0/4", "100::/64", "2001::/23", "64:ff9b:1::/48"],
  private: [
    ...["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10"],
    // Carrier-grade NAT and benchmarking, which VPNs use.
    ...["100.64.0.0/10", "198.18.0.0/15"],
    // Kept for documentation, and so routed only locally.
    ...["192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20"],
  ],
};

/** IPv6 ranges that carry an IPv4 address, and how many bits follow it: NAT64, 6to4 and two obsolete forms. */
const CARRIERS = { "64:ff9b::/96": 0n, "2002::/16": 80n, "::/96": 0n, "::ffff:0:0:0/96": 0n };
const ASSIGNED = ["0.0.0.0/0", "2000::/3"];

const ranges = new Map<string, AddressRange>();

/** Ranges are read on first use, since most commands never judge an address. */
function rangeHolding(text: string, address: bigint): AddressRange | undefined {
  const range = ranges.get(text) ?? (rangeOf(text) as AddressRange);
  ranges.set(text, range);
  return isInRange(range, address) ? range : undefined;
}

/** The IPv4 address that packets for this one may be delivered to. */
export function carriedAddress(address: bigint): string | undefined {
  const carrier = Object.entries(CARRIERS).find(([text]) => rangeHolding(text, address));
  return carrier && formatIpv4(address >> carrier[1]);
}

/** Nothing for a public address. */
export function scopeOf(address: bigint): Scope | undefined {
  for (const [kind, texts] of Object.entries(SCOPES)) {
    for (const text of texts) {
      const range = rangeHolding(text, address);
      if (range) return { kind: kind as Scope["kind"], bits: range.bits };
    }
  }
  const carried = addressOf(carriedAddress(address) ?? "");
  if (carried !== undefined) {
    const scope = scopeOf(carried);
    return scope && { ...scope, bits: 128 };
  }
  return ASSIGNED.some((text) => rangeHolding(text, address)) ? undefined : { kind: "reserved", bits: 128 };
}

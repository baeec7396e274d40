export interface Destination {
  /** As `canonicalHost` gives it. */
  host: string;
  port: number;
}

/** Addresses are numbers of 128 bits. IPv4 lies where IPv6 maps it, so that both spellings are one address. */
export interface AddressRange {
  start: bigint;
  bits: number;
}

export const IPV4_OFFSET_BITS = 96;
export const LOCALHOST_ADDRESSES = ["127.0.0.1", "[::1]"];

const IPV4_PREFIX = 0xffffn;
const IPV4 = /^\d+\.\d+\.\d+\.\d+$/;
const NAME = /^[\w-]{1,63}(\.[\w-]{1,63})*$/;
const NAME_LENGTH_MAX = 253;

/** The one spelling of a host: lower case, punycode, no final dot, dotted IPv4, and IPv6 in brackets. */
export function canonicalHost(text: string): string | undefined {
  const spelt = text.includes(":") && !text.startsWith("[") ? `[${text}]` : text;
  if (!/^(\[[\da-f:.]+\]|[^\s/\\?#@:]+)$/i.test(spelt)) return undefined;
  let host: string;
  try {
    host = new URL(`http://${spelt}`).hostname.replace(/\.$/, "");
  } catch {
    return undefined;
  }
  const address = host.startsWith("[") ? addressOf(host) : undefined;
  if (address !== undefined) return isIpv4(address) ? formatIpv4(address) : host;
  return host.length <= NAME_LENGTH_MAX && NAME.test(host) ? host : undefined;
}

/** The number of a canonical host, unless it is a name. */
export function addressOf(host: string): bigint | undefined {
  if (IPV4.test(host)) return host.split(".").reduce((sum, part) => (sum << 8n) | BigInt(part), IPV4_PREFIX);
  if (!host.startsWith("[")) return undefined;
  const [head = [], tail = []] = bareHost(host)
    .split("::")
    .map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

/** Without the brackets of IPv6, as sockets want it. */
export function bareHost(host: string): string {
  return host.startsWith("[") ? host.slice(1, -1) : host;
}

export function isIpv4(address: bigint): boolean {
  return address >> 32n === IPV4_PREFIX;
}

/** The last 32 bits. */
export function formatIpv4(address: bigint): string {
  return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 0xffn).join(".");
}

/** Reads an address, or `ADDRESS/BITS`. */
export function rangeOf(text: string): AddressRange | undefined {
  const [, spelt = "", length] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const start = addressOf(canonicalHost(spelt) ?? "");
  if (start === undefined) return undefined;
  const bits = length === undefined ? 128 : Number(length) + (spelt.includes(":") ? 0 : IPV4_OFFSET_BITS);
  return bits <= 128 ? { start, bits } : undefined;
}

export function leadingBits(address: bigint, bits: number): bigint {
  return address >> BigInt(128 - bits);
}

export function isInRange({ start, bits }: AddressRange, address: bigint): boolean {
  return leadingBits(start, bits) === leadingBits(address, bits);
}

/** These names mean this machine, whatever a name server would say. */
export function isLocalhostName(host: string): boolean {
  return host === "localhost" || host.endsWith(".localhost");
}

export function isLoopback(host: string): boolean {
  return isLocalhostName(host) || host === "[::1]" || (host.startsWith("127.") && IPV4.test(host));
}

/** Where a URL leads, or a `HOST[:PORT]` that a person typed. Nothing if it is neither. */
export function destinationOf(text: string): Destination | undefined {
  const spelt = text.includes("://") ? text : `https://${text}`;
  if (!URL.canParse(spelt)) return undefined;
  const { hostname, port, protocol } = new URL(spelt);
  const host = canonicalHost(hostname);
  if (host === undefined || port === "0") return undefined;
  return { host, port: Number(port) || (protocol === "http:" || protocol === "ws:" ? 80 : 443) };
}

/** As a rule would name it. */
export function formatDestination({ host, port }: Destination): string {
  return `${host}:${port}`;
}

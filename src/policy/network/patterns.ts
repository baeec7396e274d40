import { type AddressRange, addressOf, canonicalHost, rangeOf } from "../../base/addresses.ts";

export interface Pattern {
  /** A canonical host, `*.DOMAIN` or `*`. For a range, its first address. */
  host: string;
  /** Set for an address too. */
  range: AddressRange | undefined;
  port: number | "*" | undefined;
}

export const PORT_MAX = 65535;

const PARTS = /^(\[[^\]]*\]|[^:/[\]]+)(\/\d+)?(?::([^:/]*))?$/;
const FORMS = 'Write "example.com", "*.example.com", "example.com:8080", "10.0.0.0/8" or "[::1]:8080"';

/** Reads a rule. For a bad one, gives the end of a sentence that says what to write instead. */
export function parsePattern(text: string): Pattern | string {
  const [, spelt, length = "", portText] = PARTS.exec(text) ?? [];
  if (spelt === undefined) return misshapen(text);
  const port = portText === undefined || portText === "*" ? portText : portOf(portText);
  if (port === 0) return `has a bad port. Write a number from 1 to ${PORT_MAX}, or * for every port`;
  if (/^\d{1,5}$/.test(spelt)) return `names no host. For a port of this machine, write "localhost:${spelt}"`;
  if (spelt === "*" && length === "") return { host: spelt, range: undefined, port };

  const wildcard = spelt.startsWith("*.") ? "*." : "";
  const host = canonicalHost(spelt.slice(wildcard.length));
  if (host === undefined || (wildcard && addressOf(host) !== undefined)) return badHost(spelt);
  const range = rangeOf(spelt + length);
  if (length !== "" && !range) return `is not a range of addresses. ${FORMS}`;
  return { host: wildcard + host, range, port };
}

/** Zero if it is none. */
export function portOf(text: string): number {
  return /^\d{1,5}$/.test(text) && Number(text) <= PORT_MAX ? Number(text) : 0;
}

function misshapen(text: string): string {
  if (rangeOf(text)) return `needs brackets. Write "${text.replace(/^[^/]+/, "[$&]")}"`;
  const [, scheme, authority] = /^(\w+:\/\/)?(?:[^/]*@)?([^/?#]+)/.exec(text) ?? [];
  if (!authority || !PARTS.test(authority)) return `is not a host. ${FORMS}`;
  return `${scheme ? "is a URL" : "has a path"}, but a rule covers a whole host. Write "${authority}"`;
}

function badHost(spelt: string): string {
  if (spelt.startsWith(".") && canonicalHost(spelt.slice(1))) return `starts with a dot. Write "*${spelt}"`;
  if (spelt.includes("*")) return `may have * only alone, or as the first label of a name. ${FORMS}`;
  return `is not a host. ${FORMS}`;
}

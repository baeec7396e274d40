import {
  type AddressRange,
  addressOf,
  type Destination,
  IPV4_OFFSET_BITS,
  isIpv4,
  LOCALHOST_ADDRESSES,
  leadingBits,
  rangeOf,
} from "../../base/addresses.ts";
import { badFile } from "../../base/config/source-text.ts";
import type { Layer } from "../policy.ts";
import { type Pattern, parsePattern } from "./patterns.ts";

export type ListName = "allow" | "ask" | "deny";

export interface HostRule extends Pattern {
  /** As it was written. */
  text: string;
  source(): string;
  /** A server's project may open the internet to its agents, and never the host's own networks. */
  isPublicOnly: boolean;
}

export const WEB_PORTS = [80, 443];

/** One list of several layers, indexed so that a look-up costs the same however long it is. */
export class RuleList {
  readonly rules: HostRule[] = [];
  readonly #byKey = new Map<string, HostRule[]>();
  readonly #rangeLengths = new Set<number>();

  constructor(
    layers: readonly Layer[],
    private readonly name: ListName,
  ) {
    for (const layer of layers) {
      for (const [index, text] of (layer.rules.network?.[name] ?? []).entries()) {
        const source = () => layer.placeOf(["network", name, index]);
        const pattern = parsePattern(text);
        if (typeof pattern === "string") throw badFile(source(), `"${text}" ${pattern}.`);
        this.#add({ ...pattern, text, source, isPublicOnly: layer.kind === "tenant" });
      }
    }
  }

  /** The rules that cover a destination, those with a wildcard last. */
  matching({ host, port }: Destination): HostRule[] {
    if (this.rules.length === 0) return [];
    return this.#keysOf(host)
      .flatMap((key) => this.#byKey.get(key) ?? [])
      .filter((rule) => this.#coversPort(rule, port));
  }

  #coversPort(rule: HostRule, port: number): boolean {
    if (rule.port === undefined) return this.name === "deny" || WEB_PORTS.includes(port);
    return rule.port === "*" || rule.port === port;
  }

  #add(rule: HostRule): void {
    this.rules.push(rule);
    this.#index(rule);
    if (rule.host !== "localhost") return;
    for (const address of LOCALHOST_ADDRESSES) this.#index({ ...rule, range: rangeOf(address) });
  }

  #index(rule: HostRule): void {
    if (rule.range) this.#rangeLengths.add(rule.range.bits);
    const key = rule.range ? rangeKey(rule.range) : rule.host;
    const earlier = this.#byKey.get(key);
    if (earlier) earlier.push(rule);
    else this.#byKey.set(key, [rule]);
  }

  #keysOf(host: string): string[] {
    const start = addressOf(host);
    if (start !== undefined) {
      // A range of IPv6 addresses holds no IPv4 address, though their numbers lie in it.
      const shortest = isIpv4(start) ? IPV4_OFFSET_BITS : 0;
      const lengths = [...this.#rangeLengths].filter((bits) => bits >= shortest);
      return [...lengths.map((bits) => rangeKey({ start, bits })), "*"];
    }
    const domains = [...host.matchAll(/\./g)].map(({ index }) => `*${host.slice(index)}`);
    return [host, ...domains, "*"];
  }
}

function rangeKey({ start, bits }: AddressRange): string {
  return `${leadingBits(start, bits).toString(16)}/${bits}`;
}

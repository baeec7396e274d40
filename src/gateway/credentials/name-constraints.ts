// RFC 5280, 4.2.1.10. The certificate library has no class for this extension.
import { addressOf, isIpv4 } from "../../base/addresses.ts";

const TAGS = { sequence: 0x30, permitted: 0xa0, name: 0x82, address: 0x87 };
/** A kind of name that is not listed would be unconstrained, so each gets one that leads nowhere. */
const NOWHERE = ["invalid", "0.0.0.0"];
const LONG_LENGTH = 0x80;

/** The value of the extension that limits an authority to these hosts, and the names beneath them. */
export function nameConstraints(hosts: readonly string[]): Uint8Array<ArrayBuffer> {
  const subtrees = [...hosts, ...NOWHERE].map((host) => encode(TAGS.sequence, generalName(host)));
  return new Uint8Array(encode(TAGS.sequence, encode(TAGS.permitted, Buffer.concat(subtrees))));
}

function generalName(host: string): Buffer {
  const address = addressOf(host);
  if (address === undefined) return encode(TAGS.name, Buffer.from(host));
  const bytes = Buffer.from(address.toString(16).padStart(32, "0"), "hex").subarray(isIpv4(address) ? -4 : 0);
  return encode(TAGS.address, Buffer.concat([bytes, Buffer.alloc(bytes.length, 0xff)]));
}

/** One value in DER. */
function encode(tag: number, content: Buffer): Buffer {
  const digits: number[] = [];
  for (let rest = content.length; rest > 0; rest >>= 8) digits.unshift(rest & 0xff);
  const length = content.length < LONG_LENGTH ? [content.length] : [LONG_LENGTH + digits.length, ...digits];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

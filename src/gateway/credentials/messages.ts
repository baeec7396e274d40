// What is changed in a request to a host that has a credential, and in its reply.
import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { Header } from "../exchange.ts";
import { endToEnd, onwardHeaders } from "../proxy/messages.ts";
import { Refusal } from "../refusal.ts";
import { decompressed } from "../web/download.ts";
import type { Credential } from "./keyring.ts";

/** With these, a server may act on another method, path or site than the one that was judged. */
const OVERRIDES =
  /^(forwarded|x-(forwarded|original|rewrite|envoy|middleware)-.*|x-host|.*-(override|http-method)|x-method)$/;
/** With these, a reply could have a secret in pieces, or in a form that cannot be searched. */
const DISGUISES = /^((.*-)?range|accept-(encoding|charset)|a-im)$/;
/** These could stand in for the credential from then on. */
const MINTED = ["set-cookie", "set-cookie2", "authorization", "authentication-info"];
const READABLE_CODINGS = ["gzip", "br"];
const ARCHIVE_TYPE = /^application\/(x-)?(gzip|tar|gtar|tgz|compressed-tar|octet-stream)\b/i;

/** Many servers read an underscore or a dot as a dash. */
function plainName(name: string): string {
  return name.toLowerCase().replace(/[_.]/g, "-");
}

function codingsOf({ headers }: IncomingMessage): string[] {
  const accepted = String(headers["accept-encoding"])
    .toLowerCase()
    .split(/[\s,;]+/);
  return READABLE_CODINGS.filter((coding) => accepted.includes(coding));
}

export function requestHeaders(request: IncomingMessage, credential: Credential | undefined): Header[] {
  const kept = onwardHeaders(request).filter(([spelt]) => {
    const name = plainName(spelt);
    if (DISGUISES.test(name)) return false;
    return !credential || !(OVERRIDES.test(name) || name === plainName(credential.header));
  });
  kept.push(["Accept-Encoding", codingsOf(request).join(", ") || "identity"], ["Connection", "close"]);
  return credential ? [...kept, [credential.header, credential.value.reveal()]] : kept;
}

/** A reply in a form that can be searched. Throws if it has none. */
export function openReply(
  request: IncomingMessage,
  answer: IncomingMessage,
  credential: Credential | undefined,
): { headers: Header[]; body: Readable } {
  const { "transfer-encoding": framing = "chunked", "content-type": type = "" } = answer.headers;
  if (answer.statusCode === 206 || framing.toLowerCase() !== "chunked") {
    throw new Refusal(502, "The reply came unasked in part or in a coding, and cannot be redacted.");
  }
  // Some servers label a compressed file so, and a client that asked for no coding wants those very bytes.
  const isFile = codingsOf(request).length === 0 && ARCHIVE_TYPE.test(type);
  const body = isFile ? answer : decompressed(answer);
  const dropped = [
    "accept-ranges",
    ...(body === answer ? [] : ["content-encoding", "content-length"]),
    ...(credential ? [...MINTED, credential.header.toLowerCase()] : []),
  ];
  return { headers: endToEnd(answer, ...dropped), body };
}

import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { type Destination, destinationOf } from "../../base/addresses.ts";
import type { Header, Target } from "../exchange.ts";
import { Refusal } from "../refusal.ts";

const HOP_BY_HOP = /^(connection|keep-alive|te|trailer|transfer-encoding|upgrade|proxy-.*)$/;
const STATUS_TEXT_LENGTH_MAX = 600;
/** Time for a client to read an answer and close, before what it is still sending is cut off. */
const LINGER_MS = 5000;

export function headersOf({ rawHeaders }: IncomingMessage): Header[] {
  return rawHeaders.flatMap((name, index): Header[] =>
    index % 2 ? [] : [[name, rawHeaders[index + 1] ?? ""]],
  );
}

/** The headers that are meant for the far end. */
export function endToEnd(message: IncomingMessage, ...alsoDropped: string[]): Header[] {
  const listed = message.headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  const dropped = new Set([...listed, ...alsoDropped]);
  return headersOf(message).filter(([spelt]) => {
    const name = spelt.toLowerCase();
    return !HOP_BY_HOP.test(name) && !dropped.has(name);
  });
}

/** A request's headers for the next hop. Its body is framed anew, so that no part of it can pass for a request. */
export function onwardHeaders(request: IncomingMessage): Header[] {
  const headers = endToEnd(request, "host", "expect", "content-length");
  if (request.headers["transfer-encoding"]) return [...headers, ["Transfer-Encoding", "chunked"]];
  const usual = ["POST", "PUT", "PATCH"].includes(request.method ?? "") ? "0" : undefined;
  const length = request.headers["content-length"] ?? usual;
  return length === undefined ? headers : [...headers, ["Content-Length", length]];
}

export function targetOf({ url = "" }: IncomingMessage): Target {
  // Not through `URL`, which would tidy the path.
  const [, secure, authority, rest = ""] = /^(?:http|ws)(s?):\/\/([^/?#\\@]+)([/?].*)?$/i.exec(url) ?? [];
  const scheme = secure ? "https" : "http";
  const destination = authority === undefined ? undefined : destinationOf(`${scheme}://${authority}`);
  if (!destination)
    throw new Refusal(400, "This is Paddock's proxy. Ask it for a whole http:// URL, or CONNECT.");
  return { scheme, destination, path: rest.startsWith("/") ? rest : `/${rest}` };
}

/** The target of a request inside a tunnel, which nothing in the request can move to another host. */
export function targetWithin({ url = "" }: IncomingMessage, destination: Destination): Target {
  if (!url.startsWith("/"))
    throw new Refusal(400, "Within a tunnel, ask for a path, and not for a whole URL.");
  return { scheme: "https", destination, path: url };
}

export function tunnelDestination({ url = "" }: IncomingMessage): Destination {
  const destination = /^[^/?#\\@]+:\d+$/.test(url) ? destinationOf(url) : undefined;
  if (!destination) throw new Refusal(400, "CONNECT takes HOST:PORT.");
  return destination;
}

export function formatHead(firstLine: string, headers: readonly Header[]): Buffer {
  const lines = [firstLine, ...headers.map(([name, value]) => `${name}: ${value}`)];
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
}

/** The reason is the status text too, since most clients show no more than that of a refused CONNECT. */
export function answerOf({ status, message }: Refusal) {
  const body = `paddock: ${message}\n`;
  const headers: Header[] = [
    ["Content-Type", "text/plain; charset=utf-8"],
    ["Content-Length", String(Buffer.byteLength(body))],
  ];
  // Git sends its credentials only when it is asked.
  if (status === 407) headers.push(["Proxy-Authenticate", 'Basic realm="paddock"']);
  const plain = message.replace(/[^ -~]/g, "?");
  // Between words, since half a secret would escape redaction when a command prints this.
  const end =
    plain.length > STATUS_TEXT_LENGTH_MAX ? plain.lastIndexOf(" ", STATUS_TEXT_LENGTH_MAX) : plain.length;
  return { status, text: plain.slice(0, Math.max(end, 0)), headers, body };
}

/** Answers on a socket that the HTTP server has let go of, and closes it. */
export function refuseOn(socket: Socket, refusal: Refusal): void {
  if (!socket.writable) return void socket.destroy();
  const { status, text, headers, body } = answerOf(refusal);
  socket.write(formatHead(`HTTP/1.1 ${status} ${text}`, [...headers, ["Connection", "close"]]));
  socket.end(body).resume();
  setTimeout(() => socket.destroy(), LINGER_MS).unref();
}

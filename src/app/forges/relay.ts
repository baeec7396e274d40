import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import type { Header } from "../../gateway/exchange.ts";
import { admitter } from "../../gateway/proxy/credentials.ts";
import { type Hosted, webUrlOf } from "./forge.ts";
import { failureOfStatus, forgeFailure, type Line, send } from "./line.ts";

/** All that a push asks of a server. */
const REQUESTS = ["GET /info/refs?service=git-receive-pack", "POST /git-receive-pack"];
const SENT_ON = ["accept", "content-type", "content-encoding", "content-length", "user-agent"];
const USERS = { github: "x-access-token", gitlab: "oauth2" };

export interface Relay {
  url: string;
  /** Whoever sends it can push, so it must not be among a program's arguments. */
  header: string;
  /** The first request to fail says more than git can. */
  failure: unknown;
}

/**
 * Lends a loopback URL that stands for one repository. So git never has the token, and its connections are those of
 * the gate: checked, dialled and audited like any other.
 */
export async function withRelay<T>(line: Line, to: Hosted, use: (relay: Relay) => Promise<T>): Promise<T> {
  const credentials = `git:${randomBytes(24).toString("hex")}`;
  const admits = admitter(credentials);
  const relay: Relay = { url: "", header: `Proxy-Authorization: ${basic(credentials)}`, failure: undefined };
  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    if (!admits(request)) return;
    const path = request.url;
    if (!REQUESTS.includes(`${request.method} ${path}`)) return void response.writeHead(404).end();
    passOn(line, new URL(`${webUrlOf(to)}.git${path}`), request, response).catch((error) => {
      relay.failure ??= error;
      response.destroy();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  relay.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    return await use(relay);
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

function passOn(line: Line, url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { forge, token } = line;
  const headers = SENT_ON.flatMap((name): Header[] => {
    const value = request.headers[name];
    return typeof value === "string" ? [[name, value]] : [];
  });
  headers.push(["Authorization", basic(`${USERS[forge.settings.api]}:${token.reveal()}`)]);
  const outgoing = { url, method: request.method ?? "GET", headers };
  return send(line, { ...outgoing, write: (onward) => request.pipe(onward) }, async ({ response: reply }) => {
    const { statusCode: status = 502 } = reply;
    if (status !== 200) {
      throw failureOfStatus(line, status) ?? forgeFailure(`${forge.host} answered the push with ${status}.`);
    }
    response.writeHead(200, { "content-type": reply.headers["content-type"] ?? "" });
    await pipeline(reply, response);
  });
}

function basic(credentials: string): string {
  return `Basic ${Buffer.from(credentials).toString("base64")}`;
}

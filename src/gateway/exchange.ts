import { type ClientRequest, type IncomingMessage, request } from "node:http";
import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";
import { type Destination, formatDestination } from "../base/addresses.ts";
import { reasonOf, secure, upstreamRefusal } from "../base/dial.ts";
import { LIMITS } from "../base/limits.ts";
import { upstreamHeaders } from "../base/upstream.ts";
import type { Call, Connection, Dialler } from "./dialler.ts";
import { asRefusal, Refusal } from "./refusal.ts";

export type Header = [name: string, value: string];

export interface Target {
  scheme: "http" | "https";
  destination: Destination;
  /** With the query, and sent just as it is. */
  path: string;
}

export interface Outgoing extends Target, Pick<Call, "via" | "client" | "credential"> {
  method: string;
  /** Without Host, which always names the destination that was checked. */
  headers: Header[];
  /** The client trusts the session's authority for this host, and so cannot check the host's certificate itself. */
  isVouchedFor?: boolean;
  /** Throws if the request may not be sent over this connection. */
  check?(connection: Connection): void;
  /** Writes the body and ends the request. It is called once the connection stands. */
  send(request: ClientRequest): void;
}

/** Where a request that came to the proxy is to go. */
export type Route = Target & Pick<Outgoing, "via" | "isVouchedFor">;

export interface Exchange {
  connection: Connection;
  response: IncomingMessage;
  /** Set if the server has switched protocols. */
  upgraded?: Socket;
}

const AUTHORITY_REMEDY = "For a company's certificate authority, set NODE_EXTRA_CA_CERTS where Paddock runs.";

function authorityOf({ scheme, destination }: Target): string {
  return destination.port === (scheme === "http" ? 80 : 443)
    ? destination.host
    : formatDestination(destination);
}

/** Makes one HTTP request, on a connection of its own, so that each passes the gate. Fails only with a `Refusal`. */
export async function exchange(dialler: Pick<Dialler, "open">, outgoing: Outgoing): Promise<Exchange> {
  const { scheme, destination, method, via, client, credential, isVouchedFor } = outgoing;
  const url = `${scheme}://${authorityOf(outgoing)}${outgoing.path}`;
  const call = { destination, via, scheme, client, credential, request: `${method} ${url}` };
  const connection = await dialler.open(call);
  const { upstream } = connection;
  const mustVerify = isVouchedFor || credential !== undefined;
  client?.once("close", () => connection.socket.destroy());
  try {
    outgoing.check?.(connection);
    const socket = scheme === "https" ? await secure(connection.socket, destination.host) : connection.socket;
    // NODE_TLS_REJECT_UNAUTHORIZED=0 would otherwise let anyone answer, and have the credential.
    if (mustVerify && !(socket as TLSSocket).authorized) throw new Error("its certificate is not trusted");
    const credentials = upstream ? Object.entries(upstreamHeaders(upstream)) : [];
    const sent = request({
      method,
      path: upstream ? url : outgoing.path,
      headers: [["Host", authorityOf(outgoing)], ...outgoing.headers, ...credentials].flat(),
      maxHeaderSize: LIMITS.proxyHeaderBytes,
      createConnection: () => socket,
    });
    const answer = answerTo(sent);
    outgoing.send(sent);
    const { response, upgraded } = await answer;
    if (upstream && response.statusCode === 407) throw upstreamRefusal(upstream, response);
    return { connection, response, upgraded };
  } catch (error) {
    connection.failure = reasonOf(error);
    connection.socket.destroy();
    const refusal = asRefusal(error, `The request to ${formatDestination(destination)}`);
    if (!mustVerify || !/certificate/.test(refusal.message)) throw refusal;
    throw new Refusal(refusal.status, `${refusal.message} ${AUTHORITY_REMEDY}`);
  }
}

function answerTo(sent: ClientRequest): Promise<Omit<Exchange, "connection">> {
  return new Promise((resolve, reject) => {
    sent.on("error", reject);
    sent.once("close", () => reject(new Error("the connection closed")));
    sent.once("response", (response) => resolve({ response }));
    sent.once("upgrade", (response, upgraded, head) => {
      if (head.length > 0) upgraded.unshift(head);
      resolve({ response, upgraded });
    });
  });
}

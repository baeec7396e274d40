import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import type { Destination } from "../../base/addresses.ts";
import { errorCode } from "../../base/errors.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { carry, splice } from "../../sandbox/splice.ts";
import type { Keyring } from "../credentials/keyring.ts";
import type { Dialler } from "../dialler.ts";
import { exchange, type Header, type Outgoing, type Route } from "../exchange.ts";
import { asRefusal, Refusal } from "../refusal.ts";
import { addShortcut } from "../shortcut.ts";
import { readOpening } from "./client-hello.ts";
import { admitter } from "./credentials.ts";
import {
  answerOf,
  endToEnd,
  formatHead,
  headersOf,
  onwardHeaders,
  refuseOn,
  targetOf,
  targetWithin,
  tunnelDestination,
} from "./messages.ts";

const KEEP_ALIVE_MS = 30_000;
const ESTABLISHED = formatHead("HTTP/1.1 200 Connection established", []);
const CLOSE: Header = ["Connection", "close"];
const WEBSOCKET: Header[] = [
  ["Connection", "Upgrade"],
  ["Upgrade", "websocket"],
];

/** A connection whose TLS ends here, since its host has a credential. */
type Opened = Pick<Outgoing, "destination" | "via">;

export interface ProxyServer {
  /** Takes a connection that comes from inside. */
  serve(socket: Socket): void;
  /** Takes one that is about to begin TLS with a host of the keyring's. */
  open(socket: Socket, opened: Opened): void;
}

/** An HTTP proxy. With `credentials`, each request needs them. */
export function proxyFor(dialler: Dialler, credentials?: string, keyring?: Keyring): ProxyServer {
  const server = createServer({
    maxHeaderSize: LIMITS.proxyHeaderBytes,
    keepAliveTimeout: KEEP_ALIVE_MS,
    requireHostHeader: false,
    // An upload may be slow, and a person may be deciding on it.
    requestTimeout: 0,
  });
  const refuser = (socket: Socket) => (error: unknown) => refuseOn(socket, asRefusal(error, "The request"));
  const tunnels = new WeakMap<Socket, Opened>();
  const hasCredentials = admitter(credentials);
  const admits = (request: IncomingMessage) => tunnels.has(request.socket) || hasCredentials(request);

  function open(client: Socket, opened: Opened): void {
    keyring?.endTls(client, opened.destination, (socket) => {
      tunnels.set(socket, opened);
      serve(server, socket);
    });
  }

  function routeOf(request: IncomingMessage): Route {
    const opened = tunnels.get(request.socket);
    const target = opened ? targetWithin(request, opened.destination) : targetOf(request);
    const isVouchedFor = target.scheme === "https" && keyring?.has(target.destination);
    return { ...target, via: opened?.via ?? "proxy", isVouchedFor };
  }

  async function onRequest(request: IncomingMessage, response: ServerResponse) {
    // Its answer is the request as it arrived, which may hold a credential, or an upstream proxy's.
    if (request.method === "TRACE") throw new Refusal(405, "TRACE is not passed on.");
    const route = routeOf(request);
    return route.isVouchedFor
      ? keyring?.relay(dialler, route, request, response)
      : relayRequest(dialler, route, request, response);
  }

  async function onConnect(request: IncomingMessage, client: Socket) {
    if (tunnels.has(client)) throw new Refusal(405, "CONNECT is not passed on.");
    const destination = tunnelDestination(request);
    if (!keyring?.has(destination)) return relayTunnel(dialler, destination, client);
    // Nothing is dialled yet: each request within passes the gate, on a connection of its own.
    await dialler.mention({ destination, via: "proxy" });
    client.write(ESTABLISHED);
    open(client, { destination, via: "proxy" });
  }

  const onWebSocket = async (request: IncomingMessage, client: Socket) =>
    relayWebSocket(dialler, routeOf(request), request, client);

  server.on("request", (request, response) => {
    if (!admits(request)) return;
    onRequest(request, response).catch((error) => refuse(response, asRefusal(error, "The request")));
  });
  server.on("connect", (request, socket: Socket, head) => {
    if (!admits(request)) return;
    if (head.length > 0) socket.unshift(head);
    onConnect(request, socket).catch(refuser(socket));
  });
  server.on("upgrade", (request, socket: Socket, head) => {
    if (!admits(request)) return;
    if (head.length > 0) socket.unshift(head);
    const isWebSocket = request.method === "GET" && request.headers.upgrade?.toLowerCase() === "websocket";
    if (isWebSocket) onWebSocket(request, socket).catch(refuser(socket));
    else declineUpgrade(server, request, socket);
  });
  server.on("clientError", (error, socket: Socket) => refuseOn(socket, malformed(error)));
  return { serve: (socket) => serve(server, socket), open };
}

function serve(server: Server, socket: Socket): void {
  if (socket.destroyed) return;
  server.emit("connection", socket);
  socket.resume();
}

function malformed(error: Error): Refusal {
  if (errorCode(error) !== "HPE_HEADER_OVERFLOW") return new Refusal(400, "That is not an HTTP request.");
  return new Refusal(431, `The headers are larger than ${formatBytes(LIMITS.proxyHeaderBytes)}.`);
}

function refuse(response: ServerResponse, refusal: Refusal): void {
  if (response.headersSent) return void response.destroy();
  const { status, text, headers, body } = answerOf(refusal);
  response.writeHead(status, text, headers.flat()).end(body);
}

async function relayRequest(
  dialler: Dialler,
  route: Route,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const { method = "GET" } = request;
  const {
    connection,
    response: answer,
    upgraded,
  } = await exchange(dialler, {
    ...route,
    method,
    headers: [...onwardHeaders(request), CLOSE],
    client: response,
    send: (onward) => request.pipe(onward),
  });
  if (upgraded) throw new Refusal(502, "The server switched protocols unasked.");
  response.sendDate = false;
  response.writeHead(answer.statusCode ?? 502, answer.statusMessage, endToEnd(answer).flat());
  // A stream of events may be silent for long after its headers.
  if (answer.readableLength === 0) response.flushHeaders();
  relayBody(connection.socket, answer, response);
}

function relayBody(socket: Socket, answer: IncomingMessage, response: ServerResponse): void {
  // A reply that was cut short must not look whole.
  answer.on("error", () => response.writableEnded || response.destroy()).pipe(response);
  const length = answer.headers["content-length"];
  if (length === undefined) return;
  // A body of known length needs no parser.
  const isOpen = () => answer.readableLength === 0 && !answer.complete;
  const shortcut = { to: response, isOpen, remaining: Number(length) };
  answer.on("data", (chunk: Buffer) => {
    shortcut.remaining -= chunk.length;
  });
  addShortcut(socket, shortcut);
}

async function relayTunnel(dialler: Dialler, destination: Destination, client: Socket) {
  const connection = await dialler.open({ destination, via: "proxy", client });
  const { socket } = connection;
  client.write(ESTABLISHED);
  carry(socket, client);
  addShortcut(socket, { to: client });
  try {
    // Hosts share addresses, so the name in the handshake may decide who is really reached.
    const { bytes, host } = await readOpening(client);
    if (host !== undefined && host !== destination.host) {
      await dialler.mention({ destination: { ...destination, host }, via: "proxy" });
    }
    socket.write(bytes);
    carry(client, socket);
  } catch (error) {
    connection.failure = asRefusal(error, "The TLS handshake").message;
    socket.destroy();
  }
}

/** It gets no credential, since its frames could not be redacted. */
async function relayWebSocket(dialler: Dialler, route: Route, request: IncomingMessage, client: Socket) {
  const { response, upgraded } = await exchange(dialler, {
    ...route,
    method: "GET",
    headers: [...endToEnd(request, "host", "expect", "content-length"), ...WEBSOCKET],
    client,
    send: (onward) => onward.end(),
  });
  const status = `HTTP/1.1 ${response.statusCode} ${response.statusMessage}`;
  client.write(formatHead(status, [...endToEnd(response), ...(upgraded ? WEBSOCKET : [CLOSE])]));
  if (upgraded) splice(client, upgraded);
  else response.on("error", () => client.destroy()).pipe(client.resume());
}

/** Such as Java's offer of HTTP/2. Node has stopped short of the body, so the request is read again without it. */
function declineUpgrade(server: Server, request: IncomingMessage, socket: Socket): void {
  const headers = headersOf(request).filter(([name]) => name.toLowerCase() !== "upgrade");
  socket.unshift(formatHead(`${request.method} ${request.url} HTTP/${request.httpVersion}`, headers));
  serve(server, socket);
}

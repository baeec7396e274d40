import { type EventEmitter, once } from "node:events";
import type { IncomingMessage } from "node:http";
import { connect, isIP, type Socket, type TcpNetConnectOpts } from "node:net";
import { bareHost, type Destination, formatDestination } from "./addresses.ts";
import { errorCode, errorMessage } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import { type Upstream, UpstreamError, upstreamHeaders } from "./upstream.ts";

/** When there is another address to try. */
const ATTEMPT_SECONDS = 3;

/** Waits for a step in making a connection, and gives the socket up if it fails. */
async function step(
  socket: Socket,
  [emitter, event]: [EventEmitter, string],
  signal: AbortSignal | undefined,
  seconds: number = LIMITS.connectSeconds,
) {
  const timeOut = () => socket.destroy(Object.assign(new Error("no answer in time"), { code: "ETIMEDOUT" }));
  const timer = setTimeout(timeOut, seconds * 1000);
  // TLS whose underlying socket is destroyed closes without an error.
  const onClose = () => emitter.emit("error", new Error("the connection closed"));
  socket.once("close", onClose);
  // Whoever has the socket later learns of a failure from its closing.
  socket.on("error", () => {});
  try {
    return await once(emitter, event, { signal });
  } catch (error) {
    socket.destroy();
    throw error;
  } finally {
    clearTimeout(timer);
    socket.off("close", onClose);
  }
}

/** Connects to the first of these hosts that answers. Only one that is a name is looked up. */
export async function dial(
  hosts: readonly string[],
  port: number,
  signal?: AbortSignal,
  open: (options: TcpNetConnectOpts) => Socket = connect,
): Promise<Socket> {
  let failure: unknown;
  for (const [index, host] of hosts.entries()) {
    signal?.throwIfAborted();
    const socket = open({ host: bareHost(host), port, allowHalfOpen: true, noDelay: true });
    try {
      await step(socket, [socket, "connect"], signal, index < hosts.length - 1 ? ATTEMPT_SECONDS : undefined);
      return socket;
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure ?? new Error("it has no address");
}

/** TLS over a connection, with the certificate checked against `host`. */
export async function secure(socket: Socket, host: string, signal?: AbortSignal): Promise<Socket> {
  const tls = await import("node:tls");
  const name = bareHost(host);
  const secured = tls.connect({ socket, host: name, servername: isIP(name) ? undefined : name });
  await step(secured, [secured, "secureConnect"], signal);
  return secured;
}

export function reasonOf(error: unknown): string {
  // A failure on several addresses has a code and no message.
  return errorMessage(error).trim() || (errorCode(error) ?? "no reason given");
}

function upstreamFailure(upstream: Upstream, problem: string): UpstreamError {
  return new UpstreamError(`the proxy in ${upstream.variable}, ${formatDestination(upstream)}, ${problem}`);
}

export function upstreamRefusal(upstream: Upstream, { statusCode, statusMessage }: IncomingMessage) {
  const advice = statusCode === 407 ? "; check the user and password in that variable" : "";
  return upstreamFailure(upstream, `answered ${statusCode} ${statusMessage}${advice}`);
}

export async function dialUpstream(upstream: Upstream, signal?: AbortSignal): Promise<Socket> {
  try {
    const socket = await dial([upstream.host], upstream.port, signal);
    return upstream.tls ? await secure(socket, upstream.host, signal) : socket;
  } catch (error) {
    signal?.throwIfAborted();
    throw upstreamFailure(upstream, `cannot be reached: ${reasonOf(error)}`);
  }
}

/** A connection to the destination, by way of a proxy's CONNECT. */
export async function tunnel(upstream: Upstream, destination: Destination, signal?: AbortSignal) {
  const { request } = await import("node:http");
  const socket = await dialUpstream(upstream, signal);
  const path = formatDestination(destination);
  const headers = { Host: path, Connection: "keep-alive", ...upstreamHeaders(upstream) };
  const asking = request({ method: "CONNECT", path, headers, createConnection: () => socket });
  asking.on("error", () => {}).end();
  const [response, , head] = await step(socket, [asking, "connect"], signal).catch((error) => {
    signal?.throwIfAborted();
    throw upstreamFailure(upstream, `did not answer: ${reasonOf(error)}`);
  });
  if (response.statusCode < 200 || response.statusCode > 299) {
    socket.destroy();
    throw upstreamRefusal(upstream, response);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

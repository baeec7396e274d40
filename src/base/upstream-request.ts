import http, { type ClientRequestArgs, type RequestOptions } from "node:http";
import https from "node:https";
import type { Socket } from "node:net";
import { type Destination, destinationOf } from "./addresses.ts";
import { dialUpstream, secure, tunnel } from "./dial.ts";
import type { Environment } from "./host.ts";
import { type Upstream, upstreamFor, upstreamHeaders } from "./upstream.ts";

/** Passed among a request's options, which its agent is given when it needs a new connection. */
interface Opener {
  open(): Promise<Socket>;
}

function pool(Agent: typeof http.Agent): http.Agent {
  // As long as Node's own agent keeps an idle connection.
  const agent = new Agent({ keepAlive: true, timeout: 5000 });
  return Object.assign(agent, {
    createConnection(options: ClientRequestArgs, done: (error: Error | null, socket?: Socket) => void) {
      const opened = (socket: Socket) => done(null, Object.assign(socket, { allowHalfOpen: false }));
      (options as Opener).open().then(opened, done);
    },
  });
}

const POOLS = { http: pool(http.Agent), https: pool(https.Agent) };

/** The options of a request, changed so that it goes through the proxy that the environment names for its URL. */
export function viaUpstream(env: Environment, url: URL, options: RequestOptions): RequestOptions {
  const scheme = url.protocol === "https:" ? "https" : "http";
  const destination = destinationOf(url.origin);
  const upstream = destination && upstreamFor(env, destination, scheme);
  if (!upstream) return options;
  const { signal } = options;
  const routing: RequestOptions & Opener =
    scheme === "https"
      ? { open: () => secureTunnel(upstream, destination, signal) }
      : {
          open: () => dialUpstream(upstream, signal),
          path: url.origin + url.pathname + url.search,
          headers: { ...options.headers, ...upstreamHeaders(upstream) },
        };
  return { ...options, ...routing, agent: POOLS[scheme] };
}

async function secureTunnel(upstream: Upstream, destination: Destination, signal?: AbortSignal) {
  return secure(await tunnel(upstream, destination, signal), destination.host, signal);
}

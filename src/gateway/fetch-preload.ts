// Loaded by every Node in a sandbox, through NODE_OPTIONS. Before 22.21 its `fetch` ignores the proxy variables.
// Nothing more is loaded until a program fetches from beyond the sandbox.
import type { Socket } from "node:net";
import { type Destination, destinationOf } from "../base/addresses.ts";
import { errorCode } from "../base/errors.ts";
import { upstreamFor } from "../base/upstream.ts";

interface Origin {
  protocol: string;
  host: string;
}
type Connector = (origin: Origin, done: (error: unknown, socket?: Socket) => void) => void;
type AgentClass = new (options: { connect: Connector }) => object;

/** Where every copy of undici, the one inside Node too, looks for its dispatcher. */
const DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const globals = globalThis as typeof globalThis & { [DISPATCHER]?: object };

function routeOf(url: string) {
  const destination: Destination | undefined = /^https?:/.test(url) ? destinationOf(url) : undefined;
  const scheme = url.startsWith("https:") ? "https" : "http";
  return { destination, scheme, proxy: destination && upstreamFor(process.env, destination, scheme) };
}

async function connect({ protocol, host }: Origin): Promise<Socket> {
  const { dial, secure, tunnel } = await import("../base/dial.ts");
  const { destination, scheme, proxy } = routeOf(`${protocol}//${host}`);
  if (!destination) throw new Error(`${host} is not a host`);
  const socket = await (proxy ? tunnel(proxy, destination) : dial([destination.host], destination.port));
  socket.allowHalfOpen = false;
  return scheme === "https" ? secure(socket, destination.host) : socket;
}

/** Node does not export its dispatcher's class, but an instance leads to it. A mock or a proxy agent is left alone. */
function replaceDispatcher(): void {
  // Touching this loads undici, which makes the default dispatcher.
  void Response;
  const Agent = globals[DISPATCHER]?.constructor as AgentClass | undefined;
  if (Agent?.name !== "Agent") return;
  globals[DISPATCHER] = new Agent({
    connect: (origin, done) => void connect(origin).then((socket) => done(null, socket), done),
  });
}

function leavesSandbox(input: unknown): boolean {
  try {
    return routeOf((input as Request).url ?? String(input)).proxy !== undefined;
  } catch {
    // It is for `fetch` to say what is wrong with it.
    return false;
  }
}

/** Given NODE_USE_ENV_PROXY, Node 22 would begin every program's output with a warning that it is experimental. */
function hideProxyWarning(): void {
  for (const print of process.listeners("warning")) {
    process.off("warning", print).on("warning", (warning) => {
      if (errorCode(warning) !== "UNDICI-EHPA") print(warning);
    });
  }
}

if (process.env.NODE_USE_ENV_PROXY) hideProxyWarning();
if (typeof fetch === "function") {
  const original = fetch;
  let isReplaced = false;
  globals.fetch = function fetch(input, init) {
    if (!isReplaced && leavesSandbox(input)) {
      isReplaced = true;
      replaceDispatcher();
    }
    return original(input, init);
  };
}

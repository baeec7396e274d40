import { EventEmitter } from "node:events";
import type { ClientRequest } from "node:http";
import { type Destination, destinationOf } from "../../base/addresses.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import type { Secret } from "../../base/secret.ts";
import type { Dialler } from "../../gateway/dialler.ts";
import { type Exchange, exchange, type Header } from "../../gateway/exchange.ts";
import { asRefusal } from "../../gateway/refusal.ts";
import { requireSafeWay } from "../../gateway/web/fetch.ts";
import type { Policy } from "../../policy/policy.ts";
import type { Forge } from "./forge.ts";

/** The way to one forge, through the gate. */
export interface Line {
  forge: Forge;
  token: Secret;
  dialler: Dialler;
  policy: Policy;
  signal: AbortSignal;
}

interface Outgoing {
  url: URL;
  method: string;
  headers: Header[];
  write(request: ClientRequest): void;
}

export const AGAIN = "The work is still staged, and it is safe to try again.";

export function forgeFailure(message: string, remedy = AGAIN): Problem {
  return new Problem("forge_failed", message, remedy);
}

export function destinationsOf({ apiUrl, baseUrl }: Forge): Destination[] {
  return [apiUrl, baseUrl].map(requireDestination);
}

function requireDestination(url: string): Destination {
  const destination = destinationOf(url);
  if (destination) return destination;
  throw new Problem("invalid_request", `${url} names no host.`, "Correct that forge in config.yaml.");
}

/** Makes one request, and lends its reply to `read`. No redirect is followed, so the token reaches no other host. */
export async function send<T>(line: Line, outgoing: Outgoing, read: (reply: Exchange) => Promise<T>) {
  const { url, method, headers, write } = outgoing;
  const destination = requireDestination(url.origin);
  const scheme = url.protocol === "https:" ? "https" : "http";
  const client = Object.assign(new EventEmitter(), { destroyed: false });
  const silence = new Error(`it was silent for ${LIMITS.forgeSilenceSeconds} s`);
  let isSilent = false;
  try {
    const reply = await exchange(line.dialler, {
      scheme,
      destination,
      path: url.pathname + url.search,
      method,
      headers: [...headers, ["Connection", "close"]],
      via: "forge",
      // So that no setting of Node's can waive the check of its certificate.
      credential: scheme === "https" ? `the token for ${line.forge.host}` : undefined,
      client,
      check: (connection) => scheme === "http" && requireSafeWay(line.policy, url, connection),
      send(request) {
        request.setTimeout(LIMITS.forgeSilenceSeconds * 1000, () => {
          isSilent = true;
          request.destroy(silence);
        });
        write(request);
      },
    });
    return await read(reply);
  } catch (error) {
    line.signal.throwIfAborted();
    if (error instanceof Problem) throw error;
    const { status, message } = asRefusal(isSilent ? silence : error, `The request to ${url.host}`);
    if (status === 403) throw new Problem("refused", message, "Change that rule, or make only a branch.");
    throw forgeFailure(message);
  } finally {
    client.emit("close");
  }
}

/** What a status means whichever request it answers, if it means something. */
export function failureOfStatus({ forge }: Line, status: number, said = ""): Problem | undefined {
  const quoted = said && `: ${said}`;
  if (status >= 300 && status < 400) {
    const message = `${forge.host} answered with a redirect, which the token does not follow.`;
    return forgeFailure(message, "If the repository has moved, give the remote its new URL.");
  }
  if (status === 401) {
    return forgeFailure(`${forge.host} did not accept the token${quoted}.`, "Replace it, and try again.");
  }
  if (status !== 403 && status !== 404) return undefined;
  return forgeFailure(
    `${forge.host} answered ${status}${quoted}.`,
    "Check that the repository exists, and that the token may push to it and open pull requests.",
  );
}

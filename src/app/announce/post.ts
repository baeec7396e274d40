import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { errorCode, errorMessage } from "../../base/errors.ts";
import type { Environment } from "../../base/host.ts";
import { LIMITS } from "../../base/limits.ts";
import { retryAfterOf } from "../../base/retry-after.ts";
import { signatureOf } from "../../base/standard-webhooks.ts";
import { viaUpstream } from "../../base/upstream-request.ts";

export interface Receiver {
  url: URL;
  signingKey: Buffer | undefined;
  /** For its proxy settings. */
  env: Environment;
}

export interface Failure {
  /** It quotes neither the URL nor the reply. */
  cause: string;
  mayPass: boolean;
  retryAfterSeconds?: number;
}

/** One attempt. It follows no redirect and reads no reply's body. `id` is the same for each attempt. */
export async function post(receiver: Receiver, id: string, body: unknown, stop: AbortSignal) {
  const attempt = new AbortController();
  const giveUp = () => attempt.abort();
  const timer = setTimeout(giveUp, LIMITS.announceSeconds * 1000);
  stop.addEventListener("abort", giveUp);
  try {
    stop.throwIfAborted();
    const reply = await send(receiver, id, Buffer.from(JSON.stringify(body)), attempt.signal);
    reply.destroy();
    return failureIn(reply);
  } catch (error) {
    const cause = attempt.signal.aborted ? "no reply in time" : (errorCode(error) ?? errorMessage(error));
    return { cause, mayPass: true } satisfies Failure;
  } finally {
    clearTimeout(timer);
    stop.removeEventListener("abort", giveUp);
  }
}

function send({ url, signingKey, env }: Receiver, id: string, bytes: Buffer, signal: AbortSignal) {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = {
    "content-type": "application/json",
    "content-length": bytes.length,
    "user-agent": "paddock",
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    ...(signingKey && { "webhook-signature": signatureOf(signingKey, id, timestamp, bytes) }),
  };
  const options = viaUpstream(env, url, { method: "POST", headers, signal });
  return new Promise<IncomingMessage>((resolve, reject) => {
    const request = (url.protocol === "https:" ? https : http).request(url, options, resolve);
    // An upgrade closes the request with neither a reply nor an error.
    request.on("error", reject).on("close", () => reject(new Error("no reply")));
    request.end(bytes);
  });
}

function failureIn({ statusCode: status = 0, headers }: IncomingMessage): Failure | undefined {
  if (status >= 200 && status < 300) return undefined;
  const isRedirect = status >= 300 && status < 400;
  return {
    cause: isRedirect ? `status ${status}, a redirect, which is not followed` : `status ${status}`,
    mayPass: status >= 500 || status === 408 || status === 429,
    retryAfterSeconds: retryAfterOf(headers["retry-after"] ?? null),
  };
}

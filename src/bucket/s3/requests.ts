import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { errorCode, errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { viaUpstream } from "../../base/upstream-request.ts";
import { BucketError, type Chunks, gather, isOutage } from "../bucket.ts";
import { giveUpSignal } from "../patience.ts";
import { bucketUrl, type S3Options } from "./options.ts";
import { codeIn, refusal, unreachable } from "./replies.ts";

const PAUSE_MS_FIRST = 100;
const PAUSE_MS_MAX = 2000;
const REPLY_BYTES_MAX = 16 * 1024 * 1024;
const CHANGED_CODES = ["PreconditionFailed", "ConditionalRequestConflict"];
const PASSING_CODES = ["RequestTimeout", "OperationAborted", "InternalError", "SlowDown"];

export interface S3Request {
  method: "GET" | "PUT" | "POST" | "DELETE";
  key?: string;
  query?: Record<string, string>;
  body?: Buffer;
  /** The etag that the object must have, or null if there must be none. */
  expected?: string | null;
  signal: AbortSignal | undefined;
}

export interface S3Reply {
  etag: string;
  content: Chunks;
}

/** Signs requests, sends them, and tells a passing failure from a lasting one. */
export class Requests {
  readonly #signingKeys = new Map<string, ArrayBuffer>();

  constructor(private readonly options: S3Options) {}

  /** Gives nothing if the object, or the upload, is not there. */
  async retried<T>(given: S3Request, use: (reply: S3Reply) => Promise<T>): Promise<T | undefined> {
    const request = { ...given, signal: given.signal ?? giveUpSignal() };
    let deadline: number | undefined;
    for (let pauseMs = PAUSE_MS_FIRST; ; pauseMs = Math.min(2 * pauseMs, PAUSE_MS_MAX)) {
      try {
        return await this.once(request, use);
      } catch (error) {
        request.signal?.throwIfAborted();
        deadline ??= Date.now() + this.options.retrySeconds * 1000;
        if (!isOutage(error) || Date.now() >= deadline) throw error;
      }
      await sleep(pauseMs * (0.5 + Math.random() / 2));
    }
  }

  async once<T>(request: S3Request, use: (reply: S3Reply) => Promise<T>): Promise<T | undefined> {
    const response = await this.#send(request);
    try {
      const content = this.#contentOf(response);
      const status = response.statusCode ?? 0;
      if (status < 300) return await use({ etag: response.headers.etag ?? "", content });
      const code = codeIn(await replyBody(content));
      // A write that expects an etag is told so if the object has been removed.
      if (code === "NoSuchKey" && request.expected && request.method !== "DELETE") throw changed();
      if (code === "NoSuchKey" || code === "NoSuchUpload") return undefined;
      throw this.failure(status, code);
    } finally {
      if (response.complete) response.resume();
      else response.destroy();
    }
  }

  failure(status: number, code: string | undefined): BucketError {
    if (status === 412 || CHANGED_CODES.includes(code ?? "")) return changed();
    const mayPass = (status >= 500 && status !== 501) || status === 429 || PASSING_CODES.includes(code ?? "");
    return mayPass
      ? unreachable(this.options, code ?? `HTTP ${status}`)
      : refusal(this.options, status, code);
  }

  async *#contentOf(response: IncomingMessage): Chunks {
    try {
      yield* response;
    } catch (error) {
      throw this.#broken(error);
    }
  }

  async #send(request: S3Request): Promise<IncomingMessage> {
    const { method, body = Buffer.alloc(0), signal } = request;
    const url = this.#urlOf(request);
    const headers = {
      ...(await this.#sign(method, url, body, conditionOf(request))),
      "content-length": body.length,
    };
    const options = viaUpstream(this.options.env, url, { method, headers, signal });
    return new Promise((resolve, reject) => {
      const timeout = LIMITS.bucketSilenceSeconds * 1000;
      const sent = (url.protocol === "https:" ? https : http).request(url, { ...options, timeout }, resolve);
      sent.on("timeout", () => sent.destroy(new Error(`silent for ${LIMITS.bucketSilenceSeconds} seconds`)));
      sent.on("error", (error) => reject(this.#broken(error)));
      sent.end(body);
    });
  }

  #broken(error: unknown): BucketError {
    const code = errorCode(error);
    return unreachable(
      this.options,
      code === "ABORT_ERR" ? "no answer in time" : (code ?? errorMessage(error)),
    );
  }

  /** The body's hash is signed too, so the storage refuses one that was damaged on the way. */
  async #sign(
    method: string,
    url: URL,
    body: Buffer,
    condition: Record<string, string>,
  ): Promise<Record<string, string>> {
    const { accessKeyId, secretAccessKey, sessionToken, region } = this.options;
    const signer = new AwsV4Signer({
      method,
      url: url.href,
      headers: { "x-amz-content-sha256": sha256(body), ...condition },
      accessKeyId,
      secretAccessKey: secretAccessKey.reveal(),
      sessionToken: sessionToken?.reveal(),
      service: "s3",
      region,
      cache: this.#signingKeys,
    });
    return Object.fromEntries((await signer.sign()).headers);
  }

  #urlOf({ key = "", query = {} }: S3Request): URL {
    const names = key.split("/");
    // A URL would resolve these, and so name an object outside the prefix.
    if (names.includes(".") || names.includes("..")) {
      throw new BucketError("refused", `The key ${key} has a . or .. in its path.`, "Rename that object.");
    }
    const pairs = Object.entries(query).map(([name, value]) => `${name}=${encode(value)}`);
    const search = pairs.length > 0 ? `?${pairs.join("&")}` : "";
    return new URL(`${bucketUrl(this.options)}/${names.map(encode).join("/")}${search}`);
  }
}

function conditionOf({ expected }: S3Request): Record<string, string> {
  if (expected === undefined) return {};
  return expected === null ? { "if-none-match": "*" } : { "if-match": `"${expected}"` };
}

function changed(): BucketError {
  return new BucketError("changed", "The object has changed meanwhile.", "Read it again.");
}

export function replyBody(content: Chunks): Promise<Buffer> {
  return gather(content, REPLY_BYTES_MAX, "The bucket's reply");
}

/** As RFC 3986 has it, which is how a signature spells it. */
function encode(text: string): string {
  const escaped = (mark: string) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text).replace(/[!'()*]/g, escaped);
}

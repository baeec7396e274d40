import type { IncomingMessage } from "node:http";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { WireCall } from "../../models/links/link.ts";
import { BadRequest } from "./errors.ts";
import { pickHeaders, TO_PROVIDER } from "./headers.ts";
import { parseBody } from "./request-body.ts";
import type { Route } from "./routes.ts";

const { gatewayRequestBytes } = LIMITS;

/** Reads requests, and bounds the bytes of all that are being answered. */
export class RequestReader {
  #pendingBytes = 0;

  constructor(
    private readonly pendingBytesMax: number = LIMITS.gatewayPendingBytes,
    /** Its bound holds too, for all the readers that it is given to. */
    private readonly within?: RequestReader,
  ) {}

  /** The request's bytes count as pending until `answer` has finished. */
  async using(
    request: IncomingMessage,
    route: Route,
    answer: (call: WireCall) => Promise<void>,
  ): Promise<void> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    try {
      await new Promise<void>((resolve, reject) => {
        // After a refusal the rest is read and dropped, or the client would see a broken pipe and no reason.
        const take = (chunk: Buffer) => {
          chunks.push(chunk);
          bytes += chunk.length;
          this.#count(chunk.length);
          const problem = this.#problemWith(request, bytes);
          if (!problem) return;
          request.off("data", take);
          reject(problem);
        };
        request.on("data", take).on("end", resolve).on("error", reject);
      });
      await answer({
        ...route,
        body: parseBody(route.protocol, String(Buffer.concat(chunks.splice(0)))),
        headers: pickHeaders(request.headers, TO_PROVIDER),
        isBeta: /[?&]beta=true(&|$)/.test(request.url ?? ""),
      });
    } finally {
      this.#count(-bytes);
    }
  }

  #count(bytes: number): void {
    this.#pendingBytes += bytes;
    if (this.within) this.within.#count(bytes);
  }

  #problemWith({ headers }: IncomingMessage, bytes: number): BadRequest | undefined {
    if ((headers["content-encoding"] ?? "identity") !== "identity") {
      return new BadRequest(415, "it is compressed", "Send plain JSON.");
    }
    if (Math.max(bytes, Number(headers["content-length"] ?? 0)) > gatewayRequestBytes) {
      return new BadRequest(
        413,
        `it is larger than ${formatBytes(gatewayRequestBytes)}`,
        "Shorten the conversation, or send fewer images.",
      );
    }
    const full = [this, this.within].find(
      (reader) => reader && reader.#pendingBytes > reader.pendingBytesMax,
    );
    if (!full) return undefined;
    return new BadRequest(
      429,
      `over ${formatBytes(full.pendingBytesMax)} of requests are under way`,
      "Make fewer at once.",
    );
  }
}

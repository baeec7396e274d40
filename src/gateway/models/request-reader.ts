import type { IncomingMessage } from "node:http";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { WireCall } from "../../models/links/link.ts";
import { BadRequest } from "./errors.ts";
import { pickHeaders, TO_PROVIDER } from "./headers.ts";
import { parseBody } from "./request-body.ts";
import { type Route, routeOf } from "./routes.ts";

const { gatewayRequestBytes, gatewayPendingBytes } = LIMITS;

/** Reads requests, and bounds the bytes of all that are being answered. */
export class RequestReader {
  #pendingBytes = 0;

  /** The request's bytes count as pending until `answer` has finished. */
  async using(request: IncomingMessage, answer: (call: WireCall) => Promise<void>): Promise<void> {
    const route = routeOf(request) as Route;
    const chunks: Buffer[] = [];
    let bytes = 0;
    try {
      await new Promise<void>((resolve, reject) => {
        // After a refusal the rest is read and dropped, or the client would see a broken pipe and no reason.
        const take = (chunk: Buffer) => {
          chunks.push(chunk);
          bytes += chunk.length;
          this.#pendingBytes += chunk.length;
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
      this.#pendingBytes -= bytes;
    }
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
    if (this.#pendingBytes <= gatewayPendingBytes) return undefined;
    return new BadRequest(
      429,
      `over ${formatBytes(gatewayPendingBytes)} of requests are under way`,
      "Make fewer at once.",
    );
  }
}

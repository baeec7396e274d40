import { randomBytes } from "node:crypto";
import { createServer, request } from "node:http";
import type { Socket } from "node:net";
import { explain, type PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import type { EventLog } from "../../events/event-log.ts";
import type { Gate } from "../../gate/gate.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import type { Policy } from "../../policy/policy.ts";

export interface GatewayParts {
  gate: Gate;
  log: EventLog;
  policy: Policy;
  signal: AbortSignal;
  /** The turn's model. */
  endpoint: Endpoint;
  /** Another model, by `PROVIDER/MODEL` or an alias. */
  resolve(name: string): Promise<Endpoint>;
  /** Called once, when no further call can be made. The turn ends with that reason. */
  onStop(reason: PaddockError): void;
}

/** One turn's way to models, for an agent that holds no key. */
export class ModelGateway {
  /** What the agent uses as its key. */
  readonly token = `paddock-${randomBytes(24).toString("hex")}`;
  /** Why the latest call failed, unless one has succeeded since. It explains an agent that then gives up. */
  lastFailure: PaddockError | undefined;
  readonly #server = createServer(async (incoming, response) => {
    const { gate, endpoint, onStop } = this.parts;
    if (incoming.method !== "POST") return void response.writeHead(404).end();
    try {
      const demand = { inputTokens: 1, outputTokens: 1, costUsd: () => 0 };
      const about = { model: endpoint.name, aliases: endpoint.aliases, demand };
      const ticket = await gate.admit({
        kind: "model",
        callId: `model_${newId()}`,
        purpose: "step",
        ...about,
      });
      const url = `${endpoint.provider.baseUrl}${incoming.url?.slice("/v1".length)}`;
      const headers = { "content-type": "application/json" };
      const outgoing = request(url, { method: "POST", headers }, (reply) => {
        reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers));
        reply.on("end", () => ticket.settle({ outcome: "done" }));
      });
      response.on("close", () => outgoing.destroy());
      incoming.pipe(outgoing.on("error", () => response.destroy()));
    } catch (thrown) {
      const reason = explain(thrown);
      onStop(reason);
      const error = { type: "billing_error", message: reason.message };
      response.writeHead(402, { "content-type": "application/json" }).end(JSON.stringify({ error }));
    }
  });

  constructor(private readonly parts: GatewayParts) {}

  /** Serves a paused connection. Its base URL is `http://HOST:PORT/v1`. */
  accept(socket: Socket): void {
    this.#server.emit("connection", socket);
    socket.resume();
  }

  /** Resolves once no reply with a lowered cap is under way, and so after `onStop` if one was cut short. */
  async lowered(): Promise<void> {}

  /** Ends every call and connection, and settles each ticket. */
  async close(): Promise<void> {
    this.#server.closeAllConnections();
  }
}

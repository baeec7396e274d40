import type { Socket } from "node:net";
import type { PaddockError } from "../../base/errors.ts";
import { TurnService } from "../../gateway/turn-service.ts";
import { TurnToken } from "../../gateway/turn-token.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Kit } from "../../tools/kit.ts";
import type { TurnParts } from "../turn-parts.ts";
import { Offer } from "./offer.ts";
import type { BridgeServer } from "./server.ts";

export interface BridgeParts extends TurnParts {
  contextTokens: number | undefined;
  /** Awaited before a call is judged. It gives the reason, if the turn is ending and no call may run. */
  beforeCall(): Promise<PaddockError | undefined>;
  /** Something has gone wrong that no model can correct. */
  fail(reason: PaddockError): void;
}

/** What the bridge serves, once the turn's extensions have started. */
export interface Load {
  sandbox: Sandbox;
  kit: Kit;
  offer: Offer;
}

/** How an agent reaches the kit's tools: over MCP's streamable HTTP, with the token as a bearer's. */
export interface BridgeAddress {
  token: string;
  /** One server with every tool, under Paddock's own names. */
  url: string;
  /** The same tools, for an agent that puts the server's name before each. */
  servers: ReadonlyArray<{ name: string; url: string }>;
  /** Whether the agent's name for a tool is that of one of these. */
  has(name: string): boolean;
}

/** One turn's MCP server, which lends the kit's tools to another agent. They run on the host, behind the gate. */
export class Bridge {
  readonly #token: TurnToken;
  #port = 0;
  #offer: Offer | undefined;
  /** There is none until it has a tool to serve. */
  #service: TurnService<BridgeServer> | undefined;

  constructor(private readonly parts: BridgeParts) {
    this.#token = new TurnToken(parts.log.redactor);
  }

  /** Nothing, unless there is a tool that the policy could allow. */
  get offer(): Offer | undefined {
    return this.#offer;
  }

  get address(): BridgeAddress | undefined {
    const { offer } = this;
    if (!offer) return undefined;
    const url = `http://127.0.0.1:${this.#port}/mcp`;
    const servers = offer.servers.map((name) => ({ name, url: `${url}/${name}` }));
    return { token: this.#token.text, url, servers, has: (name) => offer.ownName(name) !== undefined };
  }

  /** Call before the sandbox is built. */
  async listen(): Promise<void> {
    const { network, workspace } = this.parts;
    this.#port = await network.listen(workspace.sandboxed, (socket) => this.#accept(socket));
  }

  serve(kit: Kit, sandbox: Sandbox): void {
    const permitted = kit.tools.filter(({ name, effect }) => this.parts.gate.permits(name, effect));
    if (permitted.length === 0) return;
    const offer = new Offer(permitted.map(({ name }) => name));
    this.#offer = offer;
    this.#service = new TurnService(async () => {
      const { BridgeServer } = await import("./server.ts");
      return new BridgeServer(this.parts, { kit, sandbox, offer }, this.#token);
    }, this.parts.fail);
  }

  /** Call as the agent starts. The SDK then loads while it does. */
  warmUp(): void {
    this.#service?.warmUp();
  }

  /** Whether a call is running, or waits for a person. */
  async isBusy(): Promise<boolean> {
    return (await this.#service?.server)?.isBusy ?? false;
  }

  /** No call starts after this. */
  async shut(): Promise<void> {
    this.#service?.shut();
    (await this.#service?.server)?.shut();
  }

  /** Settles the calls that were left. Call once the extensions have stopped, so that none of those still runs. */
  async close(): Promise<void> {
    await this.shut();
    await (await this.#service?.server)?.settle();
  }

  async #accept(socket: Socket): Promise<void> {
    if (this.#service) await this.#service.accept(socket);
    else socket.destroy();
  }
}

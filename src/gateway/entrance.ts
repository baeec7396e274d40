import type { Socket } from "node:net";
import { bareHost, type Destination, formatDestination, LOCALHOST_ADDRESSES } from "../base/addresses.ts";
import { PaddockError } from "../base/errors.ts";
import { type Forward, forwardsOf } from "../policy/network/forwards.ts";
import type { SandboxSpec } from "../sandbox/backend.ts";
import type { Door } from "../sandbox/doors.ts";
import { splice } from "../sandbox/splice.ts";
import { Callers, type Serve } from "./callers.ts";
import type { Dialler } from "./dialler.ts";
import { withProxy } from "./environment.ts";
import type { EntranceParts } from "./network.ts";
import type { PublishedPort } from "./published-port.ts";
import { addShortcut } from "./shortcut.ts";

/** Above the ports that the kernel gives out, and none that a project is likely to want. */
const FIRST_OWN_PORT = 61080;
/** Listening below this takes a capability, and a sandbox has none. */
const FORWARD_PORT_MIN = 1024;

/** The doors of one turn's sandbox: the proxy, the host's forwarded ports, and the published ones. */
export class Entrance {
  readonly doors: Door[];
  readonly #forwards: Forward[];
  readonly #published: PublishedPort[] = [];
  readonly #callers: Callers;
  readonly #proxyPort: number;

  constructor(
    private readonly parts: EntranceParts,
    private readonly dialler: () => Promise<Dialler>,
  ) {
    this.#callers = new Callers(dialler, parts.keyring);
    this.#forwards = forwardsOf(parts.policy);
    this.doors = this.#forwardDoors();
    this.#proxyPort = this.addDoor(this.#callers.serveProxy);
  }

  /** For a service of Paddock's own. Returns its port, which no rule or flag has taken. */
  addDoor(serve: Serve): number {
    const taken = new Set([...this.doors, ...this.parts.publish].map(({ port }) => port));
    let port = FIRST_OWN_PORT;
    while (taken.has(port)) port++;
    const onConnection = (socket: Socket) => this.#callers.accept(socket, serve);
    this.doors.push({ address: "127.0.0.1", port, onConnection });
    return port;
  }

  readonly equip = (spec: SandboxSpec): SandboxSpec => withProxy(spec, this.#proxyPort, this.parts);

  /** Opens the published ports. */
  async open(): Promise<void> {
    const { publish, log } = this.parts;
    if (publish.length === 0) return;
    const { PublishedPort } = await import("./published-port.ts");
    for (const publication of publish) {
      const clash = this.#forwards.find(({ value }) => value.port === publication.port);
      if (clash) {
        throw new PaddockError(
          "usage",
          `--publish names port ${publication.port}, which ${clash.source} forwards to this machine.`,
          "Run the server on another port, or remove that rule.",
        );
      }
      const published = new PublishedPort(publication);
      this.#published.push(published);
      await published.listen();
      this.doors.push(published.door);
    }
    for (const { port, hostPort } of publish) log.append({ type: "published", port, host_port: hostPort });
  }

  close(): void {
    this.#callers.close();
    for (const published of this.#published) published.close();
  }

  #forwardDoors(): Door[] {
    const doors = new Map<string, Door>();
    for (const { value: destination, source } of this.#forwards) {
      const { host, port } = destination;
      const warn = (problem: string) =>
        this.parts.log.warn(
          `${source}: ${formatDestination(destination)} is not forwarded, since ${problem}`,
        );
      if (port < FORWARD_PORT_MIN) {
        warn(
          `a sandbox cannot listen below port ${FORWARD_PORT_MIN}. Use a higher port, or go through the proxy, as with curl --noproxy "".`,
        );
        continue;
      }
      for (const address of host === "localhost" ? LOCALHOST_ADDRESSES : [host]) {
        const opened = this.parts.keyring?.forwardedAt({ host: address, port });
        const serve: Serve = (socket) =>
          opened ? this.#callers.serveOpened(socket, opened) : this.#forward(socket, destination);
        doors.set(formatDestination({ host: address, port }), {
          address: bareHost(address),
          port,
          onConnection: (socket) => this.#callers.accept(socket, serve),
          // On a host without IPv6, `localhost` still has its other address.
          onFailure: () => address === host && warn("the sandbox has no such address."),
        });
      }
    }
    return [...doors.values()];
  }

  async #forward(socket: Socket, destination: Destination): Promise<void> {
    const dialler = await this.dialler();
    const connection = await dialler.open({ destination, via: "forward", client: socket });
    splice(socket, connection.socket);
    addShortcut(connection.socket, { to: socket });
  }
}

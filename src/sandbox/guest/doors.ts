import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { LOCALHOST_ADDRESSES } from "../../base/addresses.ts";
import { dial } from "../../base/dial.ts";
import type { DoorPlace } from "../doors.ts";
import { splice } from "../splice.ts";
import { turnAway } from "../turn-away.ts";

/** Listens wherever the host asks, and hands each listener out, keeping no copy. */
export function handOutDoors(): void {
  process.on("message", ({ address, port, relayTo }: DoorPlace) => {
    const server = createServer().on("error", () => process.send?.({}));
    server.listen({ host: address, port }, () => {
      const place = server.address() as AddressInfo;
      if (relayTo !== undefined) process.once("disconnect", () => keepSpare(place, relayTo));
      process.send?.({}, server, undefined, () => server.close());
    });
  });
}

/** The host cannot dial into the sandbox, and a socket of its own, handed in, could be pointed anywhere. */
function keepSpare(door: AddressInfo, port: number): void {
  const spare = connect({ host: door.address, port: door.port, allowHalfOpen: true, noDelay: true });
  spare
    .on("error", () => {})
    .once("readable", () => {
      if (spare.read(1) === null) return void spare.destroy();
      keepSpare(door, port);
      relay(spare, port);
    });
}

function relay(visitor: Socket, port: number): void {
  dial(LOCALHOST_ADDRESSES, port).then(
    (server) => splice(visitor, server),
    () => turnAway(visitor),
  );
}

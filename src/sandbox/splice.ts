import type { Socket } from "node:net";

/** Carries one direction, with back-pressure. An end is passed on, and leaves the other direction open. */
export function carry(from: Socket, to: Socket): void {
  from.on("error", () => {}).pipe(to);
  if (from.destroyed) to.destroySoon();
  else from.once("close", () => to.destroySoon());
}

export function splice(one: Socket, other: Socket): void {
  carry(one, other);
  carry(other, one);
}

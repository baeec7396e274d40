import type { Socket } from "node:net";

/** For a visitor that waits for the server to speak first. */
const SILENCE_MS = 1000;

/**
 * Hangs up on a visitor whose connection leads nowhere, once it has spoken. On Node 20, a program's first `fetch`
 * never settles if its connection is closed before the request is written.
 */
export function turnAway(visitor: Socket): void {
  const hangUp = () => visitor.destroy();
  setTimeout(hangUp, SILENCE_MS).unref();
  visitor.once("data", hangUp).once("end", hangUp).resume();
}

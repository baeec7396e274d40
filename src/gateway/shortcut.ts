// A stream allocates a buffer for each read, and collecting those costs more than moving the bytes. A socket made
// here is an ordinary stream until it is given a shortcut, which writes from a few buffers that are used again.
import { connect, type Socket, type TcpNetConnectOpts } from "node:net";
import type { Writable } from "node:stream";

/** A connection starts with small buffers, and gets large ones once it has filled one. */
const BUFFER_BYTES = { small: 64 * 1024, large: 512 * 1024 };

export interface Shortcut {
  to: Writable;
  /** Whether bytes may pass the stream by, now that it holds none that they would overtake. */
  isOpen?(): boolean;
  /** Set where only so many bytes belong to `to`, which is ended after them. */
  remaining?: number;
}

const shortcuts = new WeakMap<Socket, Shortcut>();

/** On any other socket this does nothing, so the bytes must be piped as well. */
export function addShortcut(from: Socket, shortcut: Shortcut): void {
  shortcuts.set(from, shortcut);
}

export function connectForShortcuts(options: TcpNetConnectOpts): Socket {
  const free: Uint8Array[] = [];
  let size = BUFFER_BYTES.small;
  const buffer = () => free.pop() ?? Buffer.allocUnsafeSlow(size);
  const release = (used: Uint8Array) => used.length === size && free.push(used);
  /** Says whether to go on reading. */
  const callback = (length: number, filled: Uint8Array): boolean => {
    if (length === size) size = BUFFER_BYTES.large;
    const shortcut = shortcuts.get(socket);
    if (!shortcut || socket.readableLength > 0 || shortcut.isOpen?.() === false) {
      release(filled);
      return socket.push(Buffer.from(filled.subarray(0, length)));
    }
    const { to, remaining = Number.POSITIVE_INFINITY } = shortcut;
    if (to.writableEnded || to.destroyed) return false;
    let isWaiting = false;
    // An HTTP response would otherwise hold the bytes until the next tick.
    to.cork();
    to.write(filled.subarray(0, Math.min(length, remaining)), () => {
      if (!isWaiting) return;
      release(filled);
      socket.resume();
    });
    to.uncork();
    shortcut.remaining = remaining - length;
    // Mostly the kernel takes it all at once. Then reading goes on, into the buffer that is still in the cache.
    isWaiting = to.writableLength > 0;
    if (!isWaiting) release(filled);
    if (shortcut.remaining <= 0) to.end();
    return !isWaiting;
  };
  const socket: Socket = connect({ ...options, onread: { buffer, callback } });
  return socket;
}

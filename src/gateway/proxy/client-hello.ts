import type { Socket } from "node:net";
import { canonicalHost } from "../../base/addresses.ts";

const HANDSHAKE_RECORD = 22;
const TLS_MAJOR_VERSION = 3;
const RECORD_HEADER_BYTES = 5;
const MESSAGE_HEADER_BYTES = 4;
const VERSION_AND_RANDOM_BYTES = 34;
const SERVER_NAME_EXTENSION = 0;
/** The list's length, the name's type and the name's length. */
const NAME_PREFIX_BYTES = 5;
const HELLO_BYTES_MAX = 64 * 1024;

/** How a client begins. */
export interface Opening {
  /** All that has been read, which is still to be passed on. */
  bytes: Buffer;
  /** The server name in its TLS handshake. None if it gives none, or speaks another protocol. */
  host: string | undefined;
}

/** Throws for a TLS handshake that cannot be read. */
export async function readOpening(socket: Socket): Promise<Opening> {
  let bytes = Buffer.alloc(0);
  const has = async (length: number) => {
    while (bytes.length < length) {
      const chunk = await nextChunk(socket);
      if (!chunk) return false;
      bytes = Buffer.concat([bytes, chunk]);
    }
    return true;
  };
  const isTls =
    (await has(1)) && bytes[0] === HANDSHAKE_RECORD && (await has(2)) && bytes[1] === TLS_MAJOR_VERSION;
  if (!isTls) return { bytes, host: undefined };

  // The hello may be spread over several records.
  let hello = Buffer.alloc(0);
  for (let start = 0; bytes[start] === HANDSHAKE_RECORD && (await has(start + RECORD_HEADER_BYTES)); ) {
    const end = start + RECORD_HEADER_BYTES + bytes.readUInt16BE(start + RECORD_HEADER_BYTES - 2);
    if (end > HELLO_BYTES_MAX || !(await has(end))) break;
    hello = Buffer.concat([hello, bytes.subarray(start + RECORD_HEADER_BYTES, end)]);
    const length = MESSAGE_HEADER_BYTES + (hello.length < MESSAGE_HEADER_BYTES ? 0 : hello.readUIntBE(1, 3));
    if (hello.length >= length) return { bytes, host: serverNameIn(hello.subarray(0, length)) };
    start = end;
    await has(start + 1);
  }
  throw new Error("it is malformed");
}

/** Nothing once the socket has ended. */
async function nextChunk(socket: Socket): Promise<Buffer | undefined> {
  for (;;) {
    const chunk: Buffer | null = socket.read();
    if (chunk || socket.readableEnded || socket.destroyed) return chunk ?? undefined;
    await new Promise<void>((resolve) => {
      const wake = () => {
        socket.off("readable", wake).off("end", wake).off("close", wake);
        resolve();
      };
      socket.on("readable", wake).on("end", wake).on("close", wake);
    });
  }
}

function serverNameIn(hello: Buffer): string | undefined {
  let position = MESSAGE_HEADER_BYTES + VERSION_AND_RANDOM_BYTES;
  const field = (lengthBytes: number) => {
    const start = position + lengthBytes;
    position = start + hello.readUIntBE(position, lengthBytes);
    return hello.subarray(start, position);
  };
  // The session, the ciphers and the compression methods. Then comes the length of the extensions.
  for (const lengthBytes of [1, 2, 1]) field(lengthBytes);
  for (position += 2; position < hello.length; ) {
    const type = hello.readUInt16BE(position);
    position += 2;
    const data = field(2);
    if (type !== SERVER_NAME_EXTENSION) continue;
    const host = canonicalHost(data.toString("latin1", NAME_PREFIX_BYTES));
    if (host === undefined) throw new Error("its server name is not a host");
    return host;
  }
  return undefined;
}

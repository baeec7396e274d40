export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

/** How a file is encoded, judged by its start. UTF-16 with no byte order mark is known by its zero bytes. */
export function detectEncoding(bytes: Uint8Array): Encoding {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  if (bytes.length < 4) return "utf-8";
  const start = bytes.subarray(0, 16);
  const isPrintable = (byte: number) => byte >= 0x20 || [0x09, 0x0a, 0x0d].includes(byte);
  const hasTextAt = (parity: number) =>
    start.every((byte, index) => (index % 2 === parity ? isPrintable(byte) : byte === 0));
  if (hasTextAt(0)) return "utf-16le";
  if (hasTextAt(1)) return "utf-16be";
  return "utf-8";
}

/** The text of a file however it was saved, without its byte order mark. Invalid bytes become U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(detectEncoding(bytes)).decode(bytes);
}

/** Git's test: a zero byte near the start. */
export function looksBinary(bytes: Uint8Array): boolean {
  return bytes.subarray(0, 8000).includes(0);
}

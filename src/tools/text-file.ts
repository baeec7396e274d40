import { isUtf8 } from "node:buffer";
import { detectEncoding, looksBinary } from "../base/encodings.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { ToolError } from "./tool.ts";

export async function readBytes(sandbox: Sandbox, path: string, position: number, length: number) {
  const { base64, size } = await sandbox.request("read", { path, position, length });
  return { bytes: Buffer.from(base64, "base64"), size };
}

export function requireWritable(bytes: number): void {
  if (bytes <= LIMITS.editBytes) return;
  throw new ToolError(`A file tool writes at most ${formatBytes(LIMITS.editBytes)}.`);
}

export function writeBytes(sandbox: Sandbox, path: string, bytes: Buffer) {
  requireWritable(bytes.length);
  return sandbox.request("write", { path, base64: bytes.toString("base64") });
}

export function requireText(path: string, start: Buffer, size: number): void {
  if (detectEncoding(start) !== "utf-8" || !looksBinary(start)) return;
  throw new ToolError(
    `${path} is a binary file of ${formatBytes(size)}. Inspect it with the shell if you must.`,
  );
}

/** Converts between a file's bytes and text, so that what an edit leaves alone comes back byte for byte. */
export interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

export function codecOf(bytes: Buffer): Codec {
  const encoding = bytes.length % 2 === 0 ? detectEncoding(bytes) : "utf-8";
  if (encoding !== "utf-8") {
    const inOrder = (data: Buffer) => (encoding === "utf-16be" ? Buffer.from(data).swap16() : data);
    return {
      decode: (data) => inOrder(data).toString("utf16le"),
      encode: (text) => inOrder(Buffer.from(text, "utf16le")),
    };
  }
  if (isUtf8(bytes)) return { decode: (data) => data.toString(), encode: (text) => Buffer.from(text) };
  return {
    decode: (data) => data.toString("latin1"),
    encode(text) {
      if (/[\u0100-\uffff]/.test(text)) {
        throw new ToolError(
          "This file is not UTF-8, and new_text has characters that its encoding cannot hold.",
        );
      }
      return Buffer.from(text, "latin1");
    },
  };
}

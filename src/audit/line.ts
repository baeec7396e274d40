// The format of one line of the trail, as docs/audit.md describes it.
import { sha256 } from "../base/sha256.ts";

export const FORMAT_VERSION = 1;

/** The kinds that the chain itself writes. */
export const KINDS = {
  checkpoint: "checkpoint",
  export: "export",
  lost: "entries_lost",
  damage: "damage_found",
} as const;

/**
 * The kinds that account for something that is gone. Each is signed by itself, since a checkpoint signs whatever
 * it finds before it, a forged entry too.
 */
export const MARKERS = { session: "session_removed", head: "pruned" } as const;

/** Where a line stands in the chain. */
export interface Link {
  seq: number;
  hash: string;
}

export interface Line extends Link {
  text: string;
}

export interface Signer {
  /** Names the public key. */
  id: string;
  sign(text: string): string;
}

export const CHAIN_START: Link = { seq: 0, hash: "0".repeat(64) };

const HASH_FIELD_LENGTH = ',"hash":""}'.length + 64;
const SIGNATURE_FIELD_LENGTH = ',"sig":""'.length + 128;
const LINE_START = /^\{"v":\d+,"seq":(\d{1,15}),/;

/** Stricter than `printableJson`: ASCII also reads the same in every encoding, so no conversion can alter a line. */
export function asciiJson(value: unknown): string {
  return JSON.stringify(value).replace(/[^ -~]/g, escaped);
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** An entry's own fields, dated now, as they will stand in its line. */
export function bodyOf(fields: { kind: string; at?: never; [name: string]: unknown }): string {
  return `"at":"${new Date().toISOString()}",${asciiJson(fields).slice(1, -1)}`;
}

export function lineAfter(previous: Link, body: string, signer?: Signer): Line {
  const seq = previous.seq + 1;
  let start = `{"v":${FORMAT_VERSION},"seq":${seq},${body},"prev":"${previous.hash}"`;
  if (signer) start += `,"sig":"${signer.sign(start)}"`;
  const hash = sha256(start);
  return { seq, hash, text: `${start},"hash":"${hash}"}` };
}

export function checkpointAfter(previous: Link, signer: Signer, more: object = {}): Line {
  return lineAfter(previous, bodyOf({ kind: KINDS.checkpoint, ...more, key: signer.id }), signer);
}

export function markerAfter(previous: Link, body: string, signer: Signer): Line {
  return lineAfter(previous, `${body},"key":"${signer.id}"`, signer);
}

/** A line's place, if the line still matches its own hash. */
export function linkOf(text: string): Link | undefined {
  const seq = LINE_START.exec(text)?.[1];
  if (seq === undefined) return undefined;
  const hash = sha256(text.slice(0, -HASH_FIELD_LENGTH));
  return text.endsWith(`,"hash":"${hash}"}`) ? { seq: Number(seq), hash } : undefined;
}

/** The part of a signed line that its signature covers. */
export function signedPart(text: string): string {
  return text.slice(0, -(SIGNATURE_FIELD_LENGTH + HASH_FIELD_LENGTH));
}

// No look-alike characters: people type these.
const ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz";

/** A name, never a credential: it is unique, not unguessable. Loading `node:crypto` would slow every start. */
export function newId(length = 12): string {
  let id = "";
  while (id.length < length) id += ALPHABET[Math.floor(Math.random() * ALPHABET.length)];
  return id;
}

/** 64-bit FNV-1a. It only tells the user's own paths apart. */
export function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}

/** Names one attempt at a workflow's step, within its run. */
export function attemptId({ step, attempt }: { step: string; attempt: number }): string {
  return `${step}#${attempt}`;
}

// No look-alike characters: people type these.
const ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz";

/** A name, never a credential: it is unique, not unguessable. Loading `node:crypto` would slow every start. */
export function newId(length = 12): string {
  let id = "";
  while (id.length < length) id += ALPHABET[Math.floor(Math.random() * ALPHABET.length)];
  return id;
}

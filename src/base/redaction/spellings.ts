/** A line of a secret that can be known on its own, as when `grep` or `head` shows a part of a PEM key. */
const OPAQUE_LINE = /^(?!-----)\S{20,}$/;

/** The texts that give a secret away. Escapes and line breaks within them are left to `readingsAt`. */
export function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const hex = bytes.toString("hex");
  const lines = value.split(/[\r\n]+[ \t]*/);
  return [
    value,
    // As a part of a host's name.
    value.toLowerCase(),
    lines.join(""),
    ...lines.filter((line) => OPAQUE_LINE.test(line)),
    // Escaped once here, these are still found when they have been escaped twice.
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
    hex,
    hex.toUpperCase(),
    ...[0, 1, 2].flatMap((offset) => inBase64(bytes, offset)),
  ];
}

/** Base64 takes three bytes at a time, so the letters depend on how many bytes come before the secret. */
function inBase64(bytes: Buffer, offset: number): string[] {
  const shifted = Buffer.concat([Buffer.alloc(offset), bytes]);
  const firstOwnLetter = Math.ceil((offset * 4) / 3);
  const lastOwnLetter = Math.floor((shifted.length * 4) / 3);
  return [shifted.toString("base64").replace(/=+$/, ""), shifted.toString("base64url")].flatMap((letters) => [
    letters.slice(firstOwnLetter, lastOwnLetter),
    // With nothing after the secret, the letter that it would share is its own too.
    letters.slice(firstOwnLetter),
  ]);
}

// An edge is a limit's name, and a function of a size. That gives false, or refuses, if the size is too much.

export const text = (length) => "a".repeat(length);

/** So that a limit in bytes which counts characters is found out. */
export const bytes = (length) => "é".repeat(length / 2) + text(length % 2);

export const list = (length, item = (index) => `n${index}`) =>
  Array.from({ length }, (_, index) => item(index));

export const named = (length, item) =>
  Object.fromEntries(list(length, (index) => [`n${index}`, item(index)]));

/** Names with slashes between them, each short enough for any disk. */
export const path = (length) => text(length).replace(/a(a{99})(?=a)/g, "$1/");

export const brackets = (depth) => "[".repeat(depth) + "]".repeat(depth);

/** What `make` gives for the padding that brings its JSON to this many bytes. */
export const padded = (length, make) => make(bytes(length - Buffer.byteLength(JSON.stringify(make("")))));

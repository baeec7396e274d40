import { GAP } from "./word.ts";

const ESCAPE = /\\(x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|[0-7]{1,3}|.)/gs;
const NAMED: Record<string, string> = {
  a: "\x07",
  b: "\b",
  e: "\x1b",
  E: "\x1b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\\": "\\",
  "'": "'",
  '"': '"',
  "?": "?",
};
const ASCII_END = 0x80;

/** The text of `$'…'`. From an escape whose meaning depends on the locale, or that ends the text, it is a gap. */
export function decodeAnsiQuotes(body: string): string {
  const text = body.replace(ESCAPE, (whole, name: string) => {
    if (!/^[xuUc0-7]/.test(name)) return NAMED[name] ?? whole;
    const code = /^\d/.test(name) ? Number.parseInt(name, 8) : Number.parseInt(name.slice(1), 16);
    return code < ASCII_END ? String.fromCharCode(code) : GAP;
  });
  return text.includes(GAP) ? text.slice(0, text.indexOf(GAP) + 1) : text;
}

import { CUT_NOTE } from "./cuts.ts";

/** What a stretch of text may stand for, other than itself. */
export interface Reading {
  meaning: string;
  length: number;
}

export const READING_STARTS = "%\\+\r\n";
/** Where a reading, or the note of a cut, can begin. */
export const SPECIAL = `${READING_STARTS} `;

const JSON_ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;
/** One character of UTF-8. */
const URL_ESCAPE = /%[0-7][\da-f]|%[c-f][\da-f](?:%[89ab][\da-f]){1,3}/iy;
/** A line break, perhaps escaped, with the next line's number and indentation. */
const LINE_BREAK = /(?:(?:[\r\n]|\\[rn]|%0[adAD])(?: {0,8}\d{1,9}\t)?[ \t]{0,32}){1,6}/y;
const NOTE_HERE = new RegExp(CUT_NOTE, "y");

/** Endings that more text could make into one of the above. To hold back too much only delays it. */
const OPEN_ESCAPE = /[%\\][%\da-fu]{0,11}$/iy;
const OPEN_BREAK = /[%\\\r\n][\s\d%\\adrn]{0,320}$/iy;
const OPEN_NOTE = /[ \n](?:\[[^\]\n]{0,64})?$/y;

function found(pattern: RegExp, text: string, position: number): string | undefined {
  pattern.lastIndex = position;
  return pattern.exec(text)?.[0];
}

/** With `mayBreak`, a line break can also stand for nothing. */
export function readingsAt(text: string, position: number, mayBreak: boolean): Reading[] {
  if (text[position] === "+") return [{ meaning: " ", length: 1 }];
  const readings: Reading[] = [];
  const json = found(JSON_ESCAPE, text, position);
  if (json) readings.push({ meaning: JSON.parse(`"${json}"`), length: json.length });
  const url = found(URL_ESCAPE, text, position);
  if (url)
    readings.push({ meaning: String(Buffer.from(url.replaceAll("%", ""), "hex")), length: url.length });
  const lineBreak = mayBreak && found(LINE_BREAK, text, position);
  if (lineBreak) readings.push({ meaning: "", length: lineBreak.length });
  return readings;
}

export function isCutAt(text: string, position: number): boolean {
  return found(NOTE_HERE, text, position) !== undefined;
}

/** Whether text that has yet to arrive could change what is read here. `isWithin`: a secret has begun. */
export function isOpenAt(text: string, position: number, isWithin: boolean): boolean {
  const patterns = isWithin ? [OPEN_ESCAPE, OPEN_BREAK, OPEN_NOTE] : [OPEN_ESCAPE];
  return patterns.some((pattern) => found(pattern, text, position) !== undefined);
}

import type { HeaderData, ReadEntry } from "tar";
import { LIMITS } from "../../base/limits.ts";
import { badArchive } from "./plain-tar.ts";

/** What an extended header says in place of the next entry's own block. */
export type Extended = Pick<HeaderData, "path" | "linkpath" | "size" | "mtime">;

const LINE_BREAK = 0x0a;
const RECORD_START = /^([1-9]\d*) /;
const RECORD_START_BYTES_MAX = 16;

export function readExtended(type: ReadEntry["type"], body: Buffer): Extended {
  // It holds comments and defaults, and can name no file.
  if (type === "GlobalExtendedHeader") return {};
  if (type === "ExtendedHeader" || type === "OldExtendedHeader") return readPax(body);
  const [name] = String(body).split("\0", 1);
  if (!name) throw damaged();
  return type === "NextFileHasLongLinkpath" ? { linkpath: name } : { path: name };
}

function readPax(body: Buffer): Extended {
  const extended: Extended = {};
  let records = 0;
  for (const [key, value] of paxRecords(body)) {
    if (++records > LIMITS.archiveHeaderRecords) throw damaged();
    // Its name and its content would both come out wrong.
    if (key.startsWith("GNU.sparse.")) throw badArchive("holds a sparse file", "Make it without --sparse.");
    if (value === "") continue;
    if (key === "path" || key === "linkpath") extended[key] = value;
    if (key === "size") extended.size = numberIn(value, /^\d{1,15}$/);
    if (key === "mtime") extended.mtime = new Date(numberIn(value, /^-?\d+(\.\d+)?$/) * 1000);
  }
  return extended;
}

/** Each is `LENGTH KEY=VALUE` and a line break. The length counts bytes, and a value may hold any. */
function* paxRecords(body: Buffer): Generator<[key: string, value: string]> {
  for (let rest = body; rest.length > 0 && rest[0] !== 0; ) {
    const [start = "", digits = 0] =
      RECORD_START.exec(rest.toString("latin1", 0, RECORD_START_BYTES_MAX)) ?? [];
    const length = Number(digits);
    const text = rest.toString("utf8", start.length, length - 1);
    const equals = text.indexOf("=");
    if (rest[length - 1] !== LINE_BREAK || equals < 1) throw damaged();
    yield [text.slice(0, equals), text.slice(equals + 1)];
    rest = rest.subarray(length);
  }
}

function numberIn(text: string, form: RegExp): number {
  if (!form.test(text)) throw damaged();
  return Number(text);
}

function damaged() {
  return badArchive("is damaged (an extended header is not valid)");
}

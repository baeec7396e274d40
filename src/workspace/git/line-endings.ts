const [TAB, LINE_FEED, CARRIAGE_RETURN, END_OF_FILE, DELETE] = [9, 10, 13, 26, 127];
/** Backspace, tab, form feed and escape. */
const PRINTABLE_CONTROLS = [8, TAB, 12, 27];

/** Each CRLF becomes LF. */
export function withoutCarriageReturns(content: Buffer): Buffer {
  if (!content.includes("\r\n")) return content;
  const isDropped = (byte: number, index: number) =>
    byte === CARRIAGE_RETURN && content[index + 1] === LINE_FEED;
  return Buffer.from(content.filter((byte, index) => !isDropped(byte, index)));
}

/** Whether `text=auto` would convert it, by git's own test. */
export function isTextWithCrlf(content: Buffer): boolean {
  if (!content.includes("\r\n") || content.includes(0)) return false;
  let printable = 0;
  let unprintable = content.at(-1) === END_OF_FILE ? -1 : 0;
  for (let index = 0; index < content.length; index++) {
    const byte = content[index] ?? 0;
    if (byte === CARRIAGE_RETURN && content[index + 1] !== LINE_FEED) return false;
    if (byte === CARRIAGE_RETURN || byte === LINE_FEED) continue;
    if (byte === DELETE || (byte < 32 && !PRINTABLE_CONTROLS.includes(byte))) unprintable++;
    else printable++;
  }
  return printable >> 7 >= unprintable;
}

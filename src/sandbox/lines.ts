const LINE_FEED = 0x0a;
/** A piece takes hundreds of bytes however short it is, so each run of this many is joined. */
const LOOSE_PIECES_MAX = 1024;

/** Splits a byte stream into lines. One that grows past the limit is reported at once, with its start, and passed over. */
export function lineSplitter(
  bytesMax: number,
  onLine: (line: Buffer) => void,
  onOverflow: (head: Buffer) => void,
) {
  let pieces: Buffer[] = [];
  let length = 0;
  let joined = 0;
  const add = (piece: Buffer) => {
    if (length > bytesMax) return;
    length += piece.length;
    if (length <= bytesMax) pieces.push(piece);
    else onOverflow(Buffer.concat(pieces));
    if (pieces.length - joined === LOOSE_PIECES_MAX) pieces.push(Buffer.concat(pieces.splice(joined++)));
  };
  return (chunk: Buffer): void => {
    let rest = chunk;
    for (let end = rest.indexOf(LINE_FEED); end !== -1; end = rest.indexOf(LINE_FEED)) {
      add(rest.subarray(0, end));
      const line = length <= bytesMax ? Buffer.concat(pieces) : undefined;
      pieces = [];
      length = 0;
      joined = 0;
      if (line) onLine(line);
      rest = rest.subarray(end + 1);
    }
    add(rest);
  };
}

/** The same as text, for a peer of which nothing more is taken after such a line. */
export function lineReader(bytesMax: number, onLine: (line: string) => void, onOverflow: () => void) {
  let hasOverflowed = false;
  return lineSplitter(
    bytesMax,
    (line) => {
      if (!hasOverflowed) onLine(line.toString());
    },
    () => {
      if (hasOverflowed) return;
      hasOverflowed = true;
      onOverflow();
    },
  );
}

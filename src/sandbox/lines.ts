/** Splits a byte stream into lines. One that grows past the limit is reported and ends the reading. */
export function lineReader(bytesMax: number, onLine: (line: string) => void, onOverflow: () => void) {
  let pieces: Buffer[] = [];
  let length = 0;
  return (chunk: Buffer): void => {
    let rest = chunk;
    while (length <= bytesMax) {
      const end = rest.indexOf(0x0a);
      const piece = end === -1 ? rest : rest.subarray(0, end);
      pieces.push(piece);
      length += piece.length;
      if (length > bytesMax) onOverflow();
      if (end === -1 || length > bytesMax) return;
      const line = Buffer.concat(pieces).toString();
      pieces = [];
      length = 0;
      onLine(line);
      rest = rest.subarray(end + 1);
    }
  };
}

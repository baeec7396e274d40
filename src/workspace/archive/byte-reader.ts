import { badArchive } from "./plain-tar.ts";

/** Reads so many bytes at a time, however they arrive. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Uint8Array>) {
    this.#chunks = source[Symbol.asyncIterator]();
  }

  async inPieces(length: number, take: (piece: Buffer) => void): Promise<void> {
    for (let left = length; left > 0; ) {
      if (this.#held.length === 0) {
        const { done, value } = await this.#chunks.next();
        if (done) throw badArchive("is truncated");
        this.#held = Buffer.from(value.buffer, value.byteOffset, value.length);
      }
      const piece = this.#held.subarray(0, left);
      this.#held = this.#held.subarray(piece.length);
      left -= piece.length;
      take(piece);
    }
  }

  async whole(length: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    await this.inPieces(length, (piece) => pieces.push(piece));
    return Buffer.concat(pieces);
  }

  async skipRest(): Promise<void> {
    while (!(await this.#chunks.next()).done);
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

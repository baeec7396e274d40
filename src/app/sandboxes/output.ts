import { EventEmitter, once } from "node:events";
import { LIMITS } from "../../base/limits.ts";

export interface Chunk {
  stream: "stdout" | "stderr";
  bytes: Buffer;
}

export interface OutputPage {
  chunks: Chunk[];
  /** Where the next page starts. */
  next: number;
  /** Some that came before these is no longer kept. */
  dropped: boolean;
}

/** A process's latest output, numbered by chunk. A reader holds only its position. */
export class Output {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #chunks: Chunk[] = [];
  #first = 0;
  #bytes = 0;
  /** Whoever started the process has all that comes before this. */
  #readTo = 0;
  #hasEnded = false;

  /** With `waitsForReader`, nothing is dropped before it is acknowledged, and `add` waits instead. */
  constructor(private waitsForReader: boolean) {}

  async add(chunks: readonly Chunk[], signal: AbortSignal): Promise<void> {
    for (const chunk of chunks) {
      this.#chunks.push(chunk);
      this.#bytes += chunk.bytes.length;
    }
    this.#changes.emit("change");
    this.#trim();
    while (this.#isFull) {
      await once(this.#changes, "change", { signal });
      this.#trim();
    }
  }

  end(): void {
    this.#hasEnded = true;
    this.#changes.emit("change");
  }

  /** Its reader has gone, or it has been told to stop. */
  release(): void {
    this.waitsForReader = false;
    this.#changes.emit("change");
  }

  /** Or until this much time has passed. */
  untilEnd(milliseconds: number): Promise<void> {
    return this.#until(() => this.#hasEnded, milliseconds);
  }

  /** For the reader that started the process. Any other only watches, and may find that some was dropped. */
  acknowledge(position: number): void {
    this.#readTo = Math.max(this.#readTo, Math.min(position, this.next));
    this.#changes.emit("change");
  }

  /** Waits for more than `after` or the end, but no longer than this, or than the signal. */
  async read(after: number, milliseconds: number, signal: AbortSignal): Promise<OutputPage> {
    await this.#until(() => this.next > after || this.#hasEnded, milliseconds, signal);
    const chunks = this.#chunks.slice(Math.max(0, after - this.#first));
    return { chunks, next: this.next, dropped: after < this.#first };
  }

  /** The number of the chunk that is still to come. */
  get next(): number {
    return this.#first + this.#chunks.length;
  }

  get #isFull(): boolean {
    return this.#bytes > LIMITS.sandboxOutputBytes || this.#chunks.length > LIMITS.sandboxOutputChunks;
  }

  /** It also resolves when the time is up, or at the signal. */
  async #until(isSo: () => boolean, milliseconds: number, signal?: AbortSignal): Promise<void> {
    if (isSo() || signal?.aborted || milliseconds <= 0) return;
    await new Promise<void>((resolve) => {
      const finish = () => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", finish);
        this.#changes.off("change", check);
        resolve();
      };
      const check = () => {
        if (isSo()) finish();
      };
      const timer = setTimeout(finish, milliseconds);
      signal?.addEventListener("abort", finish);
      this.#changes.on("change", check);
    });
  }

  #trim(): void {
    while (this.#isFull && (!this.waitsForReader || this.#first < this.#readTo)) {
      this.#bytes -= this.#chunks.shift()?.bytes.length ?? 0;
      this.#first++;
    }
  }
}

/** Something that the person asked for: a message or a command, as it was typed. */
export interface Request {
  text: string;
  /** It must not reject. */
  perform(signal: AbortSignal): Promise<void>;
}

/** Does one request at a time, in order. */
export class WorkQueue {
  readonly #waiting: Request[] = [];
  #current: AbortController | undefined;
  #draining: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(private readonly onChange: () => void) {}

  get isBusy(): boolean {
    return this.#current !== undefined;
  }

  get waiting(): string[] {
    return this.#waiting.map(({ text }) => text);
  }

  add(request: Request): void {
    this.#waiting.push(request);
    this.#start();
  }

  addFirst(requests: readonly Request[]): void {
    this.#waiting.unshift(...requests);
    this.#start();
  }

  /** Gives back the text of what had not begun. */
  dropWaiting(): string[] {
    return this.#waiting.splice(0).map(({ text }) => text);
  }

  interrupt(): void {
    this.#current?.abort();
  }

  /** Nothing more begins. Resolves once what was under way has stopped. */
  close(): Promise<void> {
    this.#isClosed = true;
    this.interrupt();
    return this.#draining;
  }

  #start(): void {
    if (!this.isBusy) this.#draining = this.#drain();
    this.onChange();
  }

  async #drain(): Promise<void> {
    while (!this.#isClosed) {
      const request = this.#waiting.shift();
      if (!request) break;
      this.#current = new AbortController();
      await request.perform(this.#current.signal);
    }
    this.#current = undefined;
    this.onChange();
  }
}

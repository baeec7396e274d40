/** Counts working time: it stands still while the turn waits for a person or for room in a budget. */
export class WorkClock {
  #timer: NodeJS.Timeout | undefined;
  #runningSince = 0;
  #waits = 0;

  /** With no `leftMs`, there is no limit. */
  constructor(
    private leftMs: number | undefined,
    private readonly onTimeUp: () => void,
  ) {
    this.#run();
  }

  async idle<T>(waiting: Promise<T>): Promise<T> {
    if (this.#waits++ === 0) this.#pause();
    try {
      return await waiting;
    } finally {
      if (--this.#waits === 0) this.#run();
    }
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.leftMs = undefined;
  }

  #run(): void {
    if (this.leftMs === undefined) return;
    this.#runningSince = performance.now();
    this.#timer = setTimeout(this.onTimeUp, Math.max(0, this.leftMs));
  }

  #pause(): void {
    clearTimeout(this.#timer);
    if (this.leftMs !== undefined) this.leftMs -= performance.now() - this.#runningSince;
  }
}

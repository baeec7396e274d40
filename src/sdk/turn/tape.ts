/** What one writer adds, for any number of readers, each from the start and at its own pace. */
export class Tape<Item> {
  readonly #items: Item[] = [];
  readonly #waiting: Array<() => void> = [];
  #outcome: Promise<unknown> | undefined;

  add(item: Item): void {
    this.#items.push(item);
    this.#wake();
  }

  /** Readers end when `writing` does, and fail as it does, after the last item. */
  endWith(writing: Promise<unknown>): void {
    const end = () => {
      this.#outcome = writing;
      this.#wake();
    };
    writing.then(end, end);
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Item, void> {
    for (let position = 0; ; ) {
      if (position < this.#items.length) yield this.#items[position++] as Item;
      else if (this.#outcome) return void (await this.#outcome);
      else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    }
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}

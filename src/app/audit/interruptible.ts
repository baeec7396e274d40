import { setImmediate as nextTurn } from "node:timers/promises";
import { PaddockError } from "../../base/errors.ts";

/** Reading the store never waits, so without a pause no Ctrl-C or closed pipe would be heard until the end. */
export async function* interruptible<Item>(items: AsyncIterable<Item> | Iterable<Item>, signal: AbortSignal) {
  for await (const item of items) {
    await nextTurn();
    if (signal.aborted) throw cancelled();
    yield item;
  }
}

export function cancelled(): PaddockError {
  return new PaddockError("cancelled", "Stopped before the end of the trail.", "Nothing was changed.");
}

import { EventEmitter, once } from "node:events";
import type { CustomSlotSupplier, SlotInfo, WorkerOptions } from "@temporalio/worker";

const UNUSED = { type: "fixed-size", numSlots: 2 } as const;

/** A duty's slots. Work that came by the worker's own queue fills them too, so a full worker asks for no more. */
export class Slots implements CustomSlotSupplier<SlotInfo> {
  readonly type = "custom";
  readonly #freed = new EventEmitter().setMaxListeners(0);
  #taken = 0;

  constructor(private readonly size: number) {}

  /** For the poller of the duty's shared queue, which has only activities. */
  get tuner(): WorkerOptions["tuner"] {
    return {
      activityTaskSlotSupplier: this,
      workflowTaskSlotSupplier: UNUSED,
      localActivityTaskSlotSupplier: UNUSED,
      nexusTaskSlotSupplier: UNUSED,
    };
  }

  /** It does not wait for a slot: polls that have had no answer yet may hold them all. */
  fillDuring<T>(work: Promise<T>): Promise<T> {
    this.#taken++;
    return work.finally(() => this.releaseSlot());
  }

  async reserveSlot(_context: unknown, signal: AbortSignal): Promise<object> {
    while (this.#taken >= this.size) {
      // The SDK logs any rejection but the signal's own reason as an error.
      await once(this.#freed, "freed", { signal }).catch(() => signal.throwIfAborted());
    }
    this.#taken++;
    return {};
  }

  tryReserveSlot(): null {
    return null;
  }

  markSlotUsed(): void {}

  releaseSlot(): void {
    this.#taken--;
    this.#freed.emit("freed");
  }
}

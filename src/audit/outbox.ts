import { explain, type PaddockError } from "../base/errors.ts";
import type { Rule } from "../policy/policy.ts";

/** Takes the trail's checkpoints to one server. */
export interface Courier {
  /** Sends those that the server lacks, for a short while at most. */
  catchUp(): Promise<void>;
}

/**
 * The anchors that are servers. The trail itself is what waits to be sent, so one that cannot be reached stops
 * nothing, and gets what it missed with a later checkpoint.
 */
export class Outbox {
  /** Why, at the last `check`, one of them could never be sent anything. */
  fault: PaddockError | undefined;
  /** It never rejects. */
  settled: Promise<void> = Promise.resolve();
  #servers: readonly Rule[] = [];
  #isWaiting = false;
  #hasTold = false;

  constructor(
    private readonly courierTo: ((anchor: Rule) => Promise<Courier>) | undefined,
    private readonly warn: (fault: PaddockError) => void,
  ) {}

  addressTo(servers: readonly Rule[]): void {
    this.#servers = servers;
    this.fault = undefined;
  }

  /** It sends nothing. */
  async check(): Promise<void> {
    for (const server of this.#servers) {
      await this.courierTo?.(server).catch((error) => {
        this.fault ??= explain(error);
      });
    }
  }

  send(): void {
    if (this.#servers.length === 0 || this.#isWaiting || this.fault) return;
    this.#isWaiting = true;
    this.settled = this.settled.then(async () => {
      this.#isWaiting = false;
      await Promise.all(this.#servers.map((server) => this.#sendTo(server)));
    });
  }

  async #sendTo(server: Rule): Promise<void> {
    try {
      await (await this.courierTo?.(server))?.catchUp();
    } catch (error) {
      if (!this.#hasTold) this.warn(explain(error));
      this.#hasTold = true;
    }
  }
}

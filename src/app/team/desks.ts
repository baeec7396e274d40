import { once } from "node:events";
import type { Caller } from "../../access/roles.ts";
import { LIMITS } from "../../base/limits.ts";
import { Problem } from "../../base/problem.ts";
import { RequestReader } from "../../gateway/models/request-reader.ts";
import type { Service } from "../service/service.ts";
import { Desk } from "./desk.ts";
import { personOf } from "./people.ts";
import { ServedModels } from "./served-models.ts";

const SWEEP_MS = 60_000;

const DRAINING = new Problem("draining", "The server is shutting down.", "Try again shortly.", {
  retryAfterSeconds: 1,
});

interface Seat {
  desk: Desk;
  /** Each request that is under way, by what ends it. */
  underWay: Map<AbortController, Promise<unknown>>;
  usedAtMs: number;
}

const all = new WeakMap<Service, Desks>();

/** A server's desks: one for each key that has used the gateway lately. */
export class Desks {
  readonly models = new ServedModels();
  readonly #seats = new Map<string, Seat>();
  readonly #readers = new RequestReader(LIMITS.teamPendingBytes);

  static of(service: Service): Desks {
    const desks = all.get(service) ?? new Desks(service);
    all.set(service, desks);
    return desks;
  }

  private constructor(private readonly service: Service) {
    service.every(SWEEP_MS, () => this.#sweep());
    service.closers.push((deadline) => this.#close(deadline));
  }

  /** `work` may abort its controller, as does a shutdown that can wait no longer. */
  async use<T>(caller: Caller, work: (desk: Desk, stop: AbortController) => Promise<T>): Promise<T> {
    const who = this.#seats.get(caller.actor)?.desk.who ?? (await personOf(this.service.app.store, caller));
    if (this.service.closing.aborted) throw DRAINING;
    let seat = this.#seats.get(caller.actor);
    // After a commit that was in doubt, a desk can store nothing more.
    if (!seat || seat.desk.log.batch.fenced) {
      const desk = new Desk(this.service.app, caller.actor, who, this.#readers);
      seat = { desk, underWay: seat?.underWay ?? new Map(), usedAtMs: Date.now() };
      this.#seats.set(caller.actor, seat);
    }
    if (seat.underWay.size >= LIMITS.teamKeyCalls) {
      const message = `This key has ${LIMITS.teamKeyCalls} calls under way.`;
      throw new Problem("rate_limited", message, "Make fewer at once.", { retryAfterSeconds: 1 });
    }
    const stop = new AbortController();
    const working = work(seat.desk, stop);
    seat.underWay.set(stop, working);
    try {
      return await working;
    } finally {
      seat.underWay.delete(stop);
      seat.usedAtMs = Date.now();
    }
  }

  async #sweep(): Promise<void> {
    for (const [keyId, { desk, underWay, usedAtMs }] of this.#seats) {
      if (underWay.size > 0 || Date.now() - usedAtMs < LIMITS.teamIdleSeconds * 1000) continue;
      this.#seats.delete(keyId);
      await desk.close();
    }
  }

  async #close(deadline: AbortSignal): Promise<void> {
    const seats = [...this.#seats.values()];
    const requests = seats.flatMap(({ underWay }) => [...underWay]);
    const ended = Promise.allSettled(requests.map(([, working]) => working));
    if (!deadline.aborted) await Promise.race([ended, once(deadline, "abort")]);
    for (const [stop] of requests) stop.abort(DRAINING);
    await ended;
    for (const { desk } of seats) await desk.close();
  }
}

import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS, SECOND_MS } from "../../../base/day.ts";
import { type Turn, UNFINISHED } from "../../../sessions/turn-records.ts";
import type { Workers } from "../../service/handover.ts";
import type { Service } from "../../service/service.ts";
import type { Temporal } from "../temporal.ts";
import type { turn as turnWorkflow } from "../workflows/turn.ts";
import { forgetDeadWorkers, livingWorkers, slotsOfWorkers } from "./roll.ts";

const DRAIN_POLL_MS = 100;

type Offered = Pick<Turn, "id" | "session_id" | "tenant">;

/** Has Temporal bring each queued turn to a worker. Every server and worker does, so none depends on who accepted it. */
export function dispatchTurns(service: Service, temporal: Temporal): void {
  const dispatcher = new Dispatcher(service, temporal);
  service.runner.workers = dispatcher;
  service.every(SECOND_MS, () => dispatcher.sweep());
  service.every(MINUTE_MS, () => forgetDeadWorkers(service.app.store));
}

class Dispatcher implements Workers {
  readonly slots = slotsOfWorkers;
  /** When each was last offered. That is done again now and then, in case Temporal has lost it. */
  readonly #offeredAt = new Map<string, number>();

  constructor(
    private readonly service: Service,
    private readonly temporal: Temporal,
  ) {}

  offer(turn: Offered): void {
    // The next sweep tries again, and tells of the failure.
    this.#start(turn).catch(() => {});
  }

  async sweep(): Promise<void> {
    const now = Date.now();
    for (const [id, at] of this.#offeredAt) if (now - at > MINUTE_MS) this.#offeredAt.delete(id);
    // A newer one is being offered by the server that accepted it.
    const settled = new Date(now - SECOND_MS).toISOString();
    const queued = this.#handedOver().where("status", "=", "queued").where("created_at", "<", settled);
    for (const turn of await queued.orderBy("created_at").execute()) {
      if (this.service.closing.aborted) return;
      if (!this.#offeredAt.has(turn.id)) await this.#start(turn);
    }
  }

  async untilUnfollowed(deadline: AbortSignal): Promise<void> {
    const { feed, role } = this.service;
    while (role === "server" && !deadline.aborted) {
      // The service's chores have stopped.
      await feed.poll();
      const unfinished = await this.#handedOver().where("status", "in", UNFINISHED).execute();
      if (!unfinished.some(({ session_id }) => feed.isFollowed(session_id))) return;
      await sleep(DRAIN_POLL_MS);
    }
  }

  #handedOver() {
    const turns = this.service.app.store.selectFrom("turns").select(["id", "session_id", "tenant"]);
    return turns.where("handover", "is not", null);
  }

  async #start({ id, session_id, tenant }: Offered): Promise<void> {
    const { temporal } = this;
    const worker = await this.#warmWorker(session_id);
    await temporal.ask((client) =>
      client.workflow.start<typeof turnWorkflow>("turn", {
        ...temporal.startOptions("turn", id, tenant),
        args: [id, { ...temporal.placement, worker }],
      }),
    );
    this.#offeredAt.set(id, Date.now());
  }

  /** The one that ran the session's last turn, if that lives and has not yet let its sandbox go. */
  async #warmWorker(sessionId: string): Promise<string | undefined> {
    const { app, settings } = this.service;
    const last = await app.store
      .selectFrom("turns")
      .select(["worker", "ended_at"])
      .where("session_id", "=", sessionId)
      .where("worker", "is not", null)
      .orderBy("first_seq", "desc")
      .limit(1)
      .executeTakeFirst();
    if (!last?.ended_at || Date.now() - Date.parse(last.ended_at) > settings.warm_seconds * SECOND_MS)
      return undefined;
    return (await livingWorkers(app.store)).find(({ queue }) => queue === last.worker)?.queue;
  }
}

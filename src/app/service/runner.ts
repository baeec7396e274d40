import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { errorText, explain, type PaddockError } from "../../base/errors.ts";
import { Problem } from "../../base/problem.ts";
import { watchForCancel } from "../../sessions/cancel-watch.ts";
import type { Place } from "../../sessions/fair-queue.ts";
import type { Broadcast } from "../../sessions/feed.ts";
import { findSession } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import { patiently } from "../../sessions/session-files.ts";
import type { Turn, TurnStatus } from "../../sessions/turn-records.ts";
import { unfinishedTurn } from "../../sessions/unfinished-turn.ts";
import type { App } from "../app.ts";
import { holdSoon } from "../review/choose-work.ts";
import { extendHistory } from "../turn/history.ts";
import type { Job } from "../turn/plan-run.ts";
import { runJob } from "../turn/run-job.ts";
import { handOver, holdHandedOver, type Workers } from "./handover.ts";
import { observeTurn, type TurnObserver, type TurnWatch } from "./observers.ts";
import { type Plan, planTurn } from "./plan-turn.ts";
import type { Service } from "./service.ts";
import { type Draft, storeDraft } from "./sessions.ts";
import { ANOTHER_PROCESS, busy, cancellation, interruption } from "./turn-errors.ts";
import { type Acceptance, logAcceptance, logDequeued, logEnd, logFailure, newTurn } from "./turn-log.ts";

export interface Launch extends Acceptance {
  session: Draft;
  isStored: boolean;
}

interface Active {
  stop: AbortController;
  /** Its work is over, and its session will be free in a moment. */
  isEnding: boolean;
  /** Never rejects. */
  done: Promise<unknown>;
}

interface Accepted {
  app: App;
  session: Session;
  turn: Turn;
  plan: Plan;
  /** A turn that must wait has none, since the policy and the files may change meanwhile. */
  job: Job | undefined;
  broadcast: Broadcast;
  watch: TurnWatch;
}

const STOPPED = interruption("Paddock was shut down");

/** Takes turns from their acceptance to their end. A session has one at a time. */
export class Runner {
  readonly observers: TurnObserver[] = [];
  readonly #active = new Map<string, Active>();
  isDraining = false;
  /** Set where workers run the turns that this process accepts. */
  workers: Workers | undefined;

  constructor(private readonly service: Service) {}

  /** Returns once the turn is accepted. What refuses it before then leaves no turn and no session. */
  async launch(launch: Launch): Promise<Turn> {
    this.requireOpen();
    if (this.workers) return handOver(this.service, this.workers, launch);
    const { id, tenant } = launch.session;
    const place = this.service.queue.enter(tenant);
    const { accepting } = this.#start(id, place, (signal) => this.#accept(launch, place, signal));
    return (await accepting).turn;
  }

  /** Runs a turn that a server has handed over, in a slot that the caller has. It fails only before the turn begins. */
  async take(turn: Turn, place: Place): Promise<void> {
    await this.requireIdle(turn.session_id);
    this.requireOpen();
    if (this.#active.has(turn.session_id)) throw busy(turn.session_id);
    const { accepting, done } = this.#start(turn.session_id, place, (signal) => this.#adopt(turn, signal));
    await accepting;
    await done;
  }

  #start(sessionId: string, place: Place, accept: (signal: AbortSignal) => Promise<Accepted>) {
    const active: Active = { stop: new AbortController(), isEnding: false, done: Promise.resolve() };
    const accepting = accept(active.stop.signal);
    const forget = () => {
      place.leave();
      this.#active.delete(sessionId);
    };
    active.done = accepting
      .then((accepted) => this.#run(accepted, place, active), forget)
      .catch((error) => this.service.app.warn(errorText(error)))
      .finally(() => this.#active.get(sessionId) === active && forget());
    this.#active.set(sessionId, active);
    return { accepting, done: active.done };
  }

  requireOpen(): void {
    if (!this.isDraining) return;
    throw new Problem("draining", "Paddock is shutting down.", "Try again shortly.", {
      retryAfterSeconds: 5,
    });
  }

  isWorking(sessionId: string): boolean {
    return this.#active.get(sessionId)?.isEnding === false;
  }

  async requireIdle(sessionId: string): Promise<void> {
    if (this.isWorking(sessionId)) throw busy(sessionId);
    await this.#active.get(sessionId)?.done;
  }

  /** Stops the session's turn, if this process has one, and waits for its end. */
  async stop(sessionId: string, reason: PaddockError): Promise<void> {
    const active = this.#active.get(sessionId);
    active?.stop.abort(reason);
    await active?.done;
  }

  async drain(deadline: AbortSignal): Promise<void> {
    this.isDraining = true;
    // A store that is away is no reason to stay.
    const elsewhere = this.workers?.untilUnfollowed(deadline).catch(() => {});
    const all = Promise.all([...this.#active.values()].map(({ done }) => done));
    if (!deadline.aborted) await Promise.race([Promise.all([all, elsewhere]), once(deadline, "abort")]);
    for (const { stop } of this.#active.values()) stop.abort(STOPPED);
    await all;
  }

  async #accept(launch: Launch, place: Place, signal: AbortSignal): Promise<Accepted> {
    const { service } = this;
    const app = await service.appForTurn(launch.caller, launch.session.project);
    const plan = { ...launch, signal };
    let session = launch.isStored ? await holdSoon(app, launch.session.id) : undefined;
    let broadcast: Broadcast | undefined;
    let watch: TurnWatch | undefined;
    try {
      const job = await planTurn(service, app, plan);
      session ??= await storeDraft(app, launch.session);
      const turn = newTurn(app, session, launch);
      const { hasSlot } = place;
      if (hasSlot) Object.assign(turn, { status: "running", started_at: turn.created_at });
      broadcast = service.feed.broadcast(session.log);
      watch = observeTurn(service, session, turn, launch.caller);
      const unsubscribe = session.log.subscribe((event) => extendHistory(job.history, event));
      const accepted = { ...launch, revision: job.agent.stored?.revision };
      await logAcceptance(app, session, turn, accepted).finally(unsubscribe);
      return {
        app,
        session,
        turn,
        plan: { ...plan, isStored: true, remembered: job.history },
        job: hasSlot ? job : undefined,
        broadcast,
        watch,
      };
    } catch (error) {
      watch?.end("failed");
      await session?.release();
      await broadcast?.end();
      throw error;
    }
  }

  async #adopt(turn: Turn, signal: AbortSignal): Promise<Accepted> {
    const { service } = this;
    const { app, session, acceptance, plan } = await holdHandedOver(service, turn);
    const broadcast = service.feed.broadcast(session.log);
    const watch = observeTurn(service, session, turn, plan.caller);
    watch.see(acceptance);
    return { app, session, turn, plan: { ...plan, signal }, job: undefined, broadcast, watch };
  }

  async #run(accepted: Accepted, place: Place, active: Active): Promise<void> {
    const { session, turn, broadcast, watch } = accepted;
    let status: TurnStatus = "failed";
    try {
      // The reply and the first event go out before the work takes the thread.
      await nextTurn();
      status = await this.#work(accepted, place);
      active.isEnding = true;
      await logEnd(session, turn, status);
    } finally {
      active.isEnding = true;
      watch.end(status);
      await session.release();
      place.leave();
      await broadcast.end();
    }
  }

  async #work(accepted: Accepted, place: Place): Promise<TurnStatus> {
    const { app, session } = accepted;
    try {
      const job = accepted.job ?? (await this.#planWhenDue(accepted, place));
      const { result, error } = await this.service.pool.lend(session, job, (berth) =>
        runJob(app, session, job, { berth, onChildEvent: accepted.watch.see }),
      );
      return error === STOPPED ? "interrupted" : result.status;
    } catch (thrown) {
      const status = await logFailure(session, explain(thrown));
      return thrown === STOPPED ? "interrupted" : status;
    }
  }

  async #planWhenDue({ app, session, turn, plan }: Accepted, place: Place): Promise<Job> {
    const { signal } = plan;
    signal.throwIfAborted();
    const stopWatching = watchForCancel(app.store, session.id, (actor = ANOTHER_PROCESS) =>
      this.stop(session.id, cancellation({ actor })),
    );
    await Promise.race([place.settled, once(signal, "abort")]);
    stopWatching();
    // The watch looks only now and then.
    if ((await findSession(app.store, session.id)).cancel_requested) {
      const actor = (await unfinishedTurn(app.store, session.id))?.cancelled_by ?? ANOTHER_PROCESS;
      throw cancellation({ actor });
    }
    signal.throwIfAborted();
    await logDequeued(session, turn);
    return patiently(session, signal, () => planTurn(this.service, app, plan));
  }
}

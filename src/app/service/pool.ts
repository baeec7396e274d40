import { hostname } from "node:os";
import { sha256 } from "../../base/sha256.ts";
import { Berth } from "../../sessions/berth.ts";
import { sessionLockName } from "../../sessions/records.ts";
import type { Session } from "../../sessions/session.ts";
import { abandonedLocks, isLocked, type Lock, tryLock } from "../../store/locks.ts";
import { isShared } from "../../store/shared.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import { StagedTurn } from "../../workspace/staging/staged-turn.ts";
import type { App } from "../app.ts";
import { holding } from "../review/choose-work.ts";
import type { History } from "../turn/history.ts";
import type { Job } from "../turn/plan-run.ts";
import type { Settings } from "./settings.ts";

export const WARM_LOCKS = "warm ";

/**
 * With a session's id, a lock that says that its layer may be resting. One that a crash leaves says so still. In a
 * shared store it names the home too, since only a process with that disk can clear up.
 */
function claimPrefix({ store, host }: App): string {
  return isShared(store) ? `${WARM_LOCKS}${sha256(`${hostname()} ${host.home}`).slice(0, 16)} ` : WARM_LOCKS;
}

interface Idle {
  berth: Berth;
  history: History;
  since: number;
}

/** The sessions that are kept ready for another turn, each with its conversation and, if it can be, its sandbox. */
export class Pool {
  /** The least recently used comes first. */
  readonly #idle = new Map<string, Idle>();
  readonly #lent = new Set<string>();
  readonly #claims = new Map<string, Lock>();
  readonly #evictions = new Map<string, Promise<void>>();

  constructor(
    private readonly app: App,
    private readonly settings: Pick<Settings, "warm_sandboxes" | "warm_seconds">,
  ) {}

  /** How many sandboxes are waiting for a turn. */
  get size(): number {
    return [...this.#idle.values()].filter(({ berth }) => berth.isOccupied).length;
  }

  historyOf(sessionId: string): History | undefined {
    return this.#idle.get(sessionId)?.history;
  }

  /** Runs a held session's job, which must keep its history up to date, and then keeps what it can for the next. */
  async lend<T>(
    { id, log }: Session,
    { history, runtime }: Job,
    run: (berth?: Berth) => Promise<T>,
  ): Promise<T> {
    // With transcripts off, a session has no second turn.
    if (this.settings.warm_sandboxes === 0 || !this.app.transcripts) return run();
    const berth = this.#idle.get(id)?.berth ?? new Berth();
    this.#idle.delete(id);
    this.#lent.add(id);
    try {
      await this.#evictions.get(id);
      // Another agent gets new mounts and streams at each turn.
      const staysWarm = runtime === "native";
      await (staysWarm ? this.#claim(id) : berth.vacate());
      const outcome = await run(staysWarm ? berth : undefined);
      // The history would be ahead of a log that could not be stored.
      if (!log.hasQueued) this.#keep(id, { berth, history, since: performance.now() });
      return outcome;
    } finally {
      if (!this.#idle.has(id)) await berth.vacate();
      this.#lent.delete(id);
    }
  }

  /** Never rejects. A layer that cannot be removed now is removed by a later sweep, or by the next turn. */
  evict(sessionId: string): Promise<void> {
    const berth = this.#idle.get(sessionId)?.berth;
    this.#idle.delete(sessionId);
    const eviction = Promise.all([this.#evictions.get(sessionId), berth?.vacate()])
      .then(() => this.#removeLayer(sessionId, berth))
      .catch(() => {})
      .finally(() => this.#evictions.get(sessionId) === eviction && this.#evictions.delete(sessionId));
    this.#evictions.set(sessionId, eviction);
    return eviction;
  }

  /** Evicts what has been idle for too long, or can no longer be used. */
  async sweep(): Promise<void> {
    const oldest = performance.now() - this.settings.warm_seconds * 1000;
    const isDue = ({ since, berth }: Idle) => since < oldest || (berth.isOccupied && !berth.isIntact);
    const due = this.#known().filter((id) => {
      const idle = this.#idle.get(id);
      return idle ? isDue(idle) : !this.#lent.has(id);
    });
    await Promise.all(due.map((id) => this.evict(id)));
  }

  /** Removes the layers of a process that was killed or never closed. A short program would not see the next sweep. */
  async adoptAbandoned(): Promise<void> {
    const prefix = claimPrefix(this.app);
    for (const name of await abandonedLocks(this.app.store, prefix))
      await this.#claim(name.slice(prefix.length));
    await this.sweep();
  }

  /** Call it once no turn is running. */
  async close(): Promise<void> {
    await Promise.all(this.#known().map((id) => this.evict(id)));
  }

  #keep(sessionId: string, idle: Idle): void {
    this.#idle.set(sessionId, idle);
    const [oldest] = this.#idle.keys();
    if (oldest && this.#idle.size > this.settings.warm_sandboxes) void this.evict(oldest);
  }

  #known(): string[] {
    return [...new Set([...this.#idle.keys(), ...this.#claims.keys()])];
  }

  /** If another process has the claim, that one will clear up. */
  async #claim(sessionId: string): Promise<void> {
    if (this.#claims.has(sessionId)) return;
    const lock = await tryLock(this.app.store, claimPrefix(this.app) + sessionId);
    if (lock) this.#claims.set(sessionId, lock);
  }

  async #removeLayer(sessionId: string, berth: Berth | undefined): Promise<void> {
    const { app } = this;
    if (await isLocked(app.store, sessionLockName(sessionId))) return;
    const query = app.store.selectFrom("sessions").select(["project", "tenant"]).where("id", "=", sessionId);
    const record = await query.executeTakeFirst();
    const stage = record && new Stage(projectOfSession(app.host, record), sessionId);
    if (stage?.hasRestingLayer) {
      await holding(app, sessionId, async () => {
        berth?.removeLayer();
        StagedTurn.removeResting(stage);
      });
    }
    const claim = this.#claims.get(sessionId);
    this.#claims.delete(sessionId);
    await claim?.release();
  }
}

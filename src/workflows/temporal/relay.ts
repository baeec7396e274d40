import { setImmediate as nextTurn } from "node:timers/promises";
import { LIMITS } from "../../base/limits.ts";
import type { Decider } from "../embedded/decider.ts";
import type { EmbeddedEngine } from "../embedded/engine.ts";
import type { Listener } from "../embedded/interpretation.ts";
import type { Entry } from "../embedded/journal.ts";
import { bytesOf } from "../embedded/step-inputs.ts";
import type { Start } from "../interpreter/interpreter.ts";
import type { Outcome } from "../interpreter/outcome.ts";
import { isEffect, type News, type Order, type Page, type Report, type StepCall } from "./messages.ts";

/** A page by its place in the news, which is all that a history need keep of it. */
export interface Span {
  from: number;
  to: number;
  isFirst: boolean;
  hasMore: boolean;
}

/**
 * A shift's side of an interpreter that runs elsewhere. Whatever that asks twice, after a retry or a replay, is
 * done once: the shift's engine, and through it the journal, alone says what is left to do.
 */
export class Relay implements Decider {
  readonly #news: News[] = [];
  #last: Pick<Report, "heard" | "outcome" | "hasCompensated"> | undefined;
  readonly #ordered = new Set<string>();
  /** Effects whose activity is on its way. */
  readonly #expected = new Set<string>();
  /** What begins each effect that waits for its activity, in the interpreter's order. */
  readonly #waiting = new Map<string, () => void>();
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #sleepers = new Set<() => void>();
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;

  constructor(
    private readonly engine: EmbeddedEngine,
    private readonly start: Start,
    private readonly listener: Listener,
    /** Sees to it that there is an interpreter, until `closed`. */
    private readonly keepInterpreter: (relay: Relay) => Promise<void>,
  ) {}

  get size(): number {
    return this.#news.length;
  }

  get outcome(): Outcome | undefined {
    return this.#hasHeard(this.size) ? this.#last?.outcome : undefined;
  }

  get hasCompensated(): boolean {
    return this.#last?.hasCompensated === true;
  }

  get isCaughtUp(): boolean {
    return this.closed.aborted || this.#hasHeard(this.size);
  }

  open(): void {
    this.keepInterpreter(this).catch(this.listener.onFault);
  }

  close(): void {
    this.#closing.abort();
    this.#wake();
  }

  hear(entry: Entry): void {
    if (entry.type === "step_finished" || entry.type === "timer_ended") this.engine.deliver(entry);
    this.#tell(entry);
  }

  catchUp(): Promise<void> {
    const { size } = this;
    return this.#until(() => this.#hasHeard(size));
  }

  perform<T>(key: string, unwanted: AbortSignal, effect: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      unwanted.throwIfAborted();
      const giveUp = () => {
        this.#waiting.delete(key);
        reject(unwanted.reason);
      };
      const begin = () => {
        unwanted.removeEventListener("abort", giveUp);
        this.#waiting.delete(key);
        const ending = effect().finally(() => this.#underWay.delete(key));
        this.#underWay.set(key, ending.then(resolve, reject));
      };
      unwanted.addEventListener("abort", giveUp);
      this.#waiting.set(key, begin);
      if (!this.#expected.has(key)) this.#tell({ type: "effect_due", key });
    });
  }

  /** As `Link.read`. */
  async nextSpan(heard: number | undefined): Promise<Span | undefined> {
    if (heard !== undefined) await this.#until(() => this.size > heard);
    // What shared a commit shares a page.
    await nextTurn();
    if (this.closed.aborted) return undefined;
    const from = heard ?? 0;
    const last = Math.min(this.size, from + LIMITS.journalPageEntries);
    let to = from;
    for (let bytes = 0; to < last && bytes < LIMITS.eventPageBytes; to++) bytes += bytesOf(this.#news[to]);
    return { from, to, isFirst: heard === undefined, hasMore: to < this.size };
  }

  pageOf({ from, to, isFirst, hasMore }: Span): Page {
    return { start: isFirst ? this.start : undefined, news: this.#news.slice(from, to), hasMore };
  }

  take({ orders, fault, ...report }: Report): void {
    if (this.closed.aborted || this.#hasHeard(report.heard)) return;
    if (fault === undefined) for (const order of orders) this.#obey(order);
    else this.listener.onFault(new Error(fault));
    this.#last = report;
    this.#wake();
    this.listener.onChange();
  }

  /** The body of a step's activity. It does nothing if the attempt is over, or must first ask a person. */
  async step({ key, heard }: StepCall): Promise<void> {
    await this.#until(() => this.#hasHeard(heard));
    await nextTurn();
    this.#expected.delete(key);
    // Activities arrive in any order, and writers must take their turns in the interpreter's.
    for (const begin of this.#waiting.values()) {
      if (!this.#waiting.has(key)) break;
      begin();
    }
    await this.#underWay.get(key);
  }

  cancelStep({ key }: StepCall): void {
    this.engine.withdraw(key, "now");
  }

  #obey(order: Order): void {
    const { engine } = this;
    const name = `${order.type} ${order.key}`;
    if (order.type === "withdraw") engine.withdraw(order.key, order.urgency);
    else if (this.#ordered.has(name)) return;
    this.#ordered.add(name);
    if (order.type === "announce") engine.announce(order.announcement);
    if (order.type === "sleep") void engine.sleep(order.timer);
    if (order.type !== "perform") return;
    if (isEffect(order.task)) this.#expected.add(order.key);
    void engine.perform(order.task);
  }

  #hasHeard(amount: number): boolean {
    return this.#last !== undefined && this.#last.heard >= amount;
  }

  #tell(news: News): void {
    this.#news.push(news);
    this.#wake();
  }

  #wake(): void {
    for (const wake of this.#sleepers) wake();
    this.#sleepers.clear();
  }

  async #until(isSo: () => boolean): Promise<void> {
    while (!isSo() && !this.closed.aborted) await new Promise<void>((wake) => this.#sleepers.add(wake));
  }
}

// Runs in Temporal's sandbox, and knows nothing of its SDK.
import { errorMessage } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { Interpretation } from "../embedded/interpretation.ts";
import { isEffect, type Page, type Report, type StepCall } from "./messages.ts";
import { RemoteEngine } from "./remote-engine.ts";

/** The way to the run's holder. */
export interface Link {
  /** Waits for news after the first `heard`, or with none gives the first page. Nothing, once the shift is over. */
  read(heard: number | undefined): Promise<Page | undefined>;
  report(report: Report): void;
  /** `done` never rejects. */
  startStep(call: StepCall): { done: Promise<void>; cancel(): void };
  /** Resolves when the interpreter has done all that it can. */
  settle(): Promise<void>;
  /** Whether to stop here, for another interpreter to replay the journal and go on. */
  isFull(): boolean;
}

/** Replays the journal, and then follows it. Says whether it stopped as full. */
export async function interpret(link: Link): Promise<boolean> {
  let page = await link.read(undefined);
  if (!page?.start) return false;
  let fault: string | undefined;
  const onFault = (error: unknown) => {
    fault ??= errorMessage(error);
  };
  const engine = new RemoteEngine();
  const steps = new Steps(link, engine);
  const interpretation = new Interpretation(engine, page.start, { onChange() {}, onFault });
  await link.settle();

  let heard = 0;
  for (let reports = 0; page; page = await link.read(heard)) {
    const due = new Set<string>();
    for (const news of page.news) {
      if (news.type === "effect_due") due.add(news.key);
      else interpretation.hear(news);
      await link.settle();
    }
    heard += page.news.length;
    for (const key of due) steps.add(key);
    if (page.hasMore) continue;

    const orders = engine.takeOrders();
    const { outcome, hasCompensated } = interpretation;
    link.report({ heard, orders, outcome, hasCompensated, fault });
    // Each interpreter gets somewhere, however soon it is full.
    if (++reports > 1 && link.isFull()) return true;
    for (const order of orders) {
      if (order.type === "perform" && isEffect(order.task)) steps.add(order.key);
      if (order.type === "withdraw" && order.urgency === "now") steps.cancel(order.key);
    }
    steps.start(heard);
  }
  return false;
}

/** The effects' activities. Temporal bounds how many a workflow may have pending, and nested fan-outs can want more. */
class Steps {
  readonly #due = new Set<string>();
  readonly #cancels = new Map<string, () => void>();
  #pending = 0;
  #heard = 0;

  constructor(
    private readonly link: Link,
    private readonly engine: RemoteEngine,
  ) {}

  add(key: string): void {
    if (this.engine.isOpen(key)) this.#due.add(key);
  }

  cancel(key: string): void {
    this.#due.delete(key);
    this.#cancels.get(key)?.();
  }

  start(heard: number): void {
    this.#heard = heard;
    for (const key of this.#due) {
      if (this.#pending >= LIMITS.pendingSteps) return;
      this.#due.delete(key);
      if (this.engine.isOpen(key)) this.#startOne(key);
    }
  }

  #startOne(key: string): void {
    const { done, cancel } = this.link.startStep({ key, heard: this.#heard });
    this.#pending++;
    this.#cancels.set(key, cancel);
    void done.then(() => {
      this.#pending--;
      if (this.#cancels.get(key) === cancel) this.#cancels.delete(key);
      this.start(this.#heard);
    });
  }
}

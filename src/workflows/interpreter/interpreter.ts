import { attemptId } from "../../base/ids.ts";
import type { JsonObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { durationMs } from "../definition/duration.ts";
import { type Body, type Bundle, kindOf } from "../definition/types.ts";
import { Branch } from "./branch.ts";
import type { Attempt, Engine, Work } from "./engine.ts";
import { runItems } from "./fan-out.ts";
import { runSteps } from "./graph.ts";
import { blamed, ended, type Failure, isFailure, type Outcome, timedOut, WITHDRAWN } from "./outcome.ts";
import { type Composite, known, type Plan, planOf } from "./plan.ts";
import { retryDelayMs } from "./retry.ts";
import { itemAt, placeOf, type RunBody, type Site, type Undo } from "./site.ts";

export interface Start {
  bundle: Bundle;
  /** Checked, with the defaults filled in. */
  inputs: JsonObject;
  run: { id: string; workflow: string; started_at: string };
}

const CANCELLED = ended("cancelled", "The run was cancelled.", "Its finished steps' results are kept.");
const TOO_MANY_STEPS = ended(
  "limit",
  `The run has reached ${LIMITS.runSteps} steps, items and attempts.`,
  "Split the work between several runs.",
);
const TOO_WIDE = ended(
  "limit",
  `The run has ${LIMITS.runOpenSteps} steps and items under way at once.`,
  "Lower max_concurrent in its nested fan-outs.",
);

/** Decides what a run does next. It has no clock, no randomness and no I/O: all of that is the engine's. */
export class Interpreter {
  /** Something was undone as the run ended, so its finished steps can no longer be built on. */
  hasCompensated = false;
  /** By path. A sub-workflow or a run that is tried again passes over these. */
  readonly #finished = new Map<string, Outcome>();
  readonly #attempts = new Map<string, number>();
  readonly #undos: Undo[] = [];
  readonly #compensating = new Set<Branch>();
  #top: Branch;
  #mayCompensate = true;
  #counts = { attempts: 0, open: 0, undos: 0 };

  constructor(
    private readonly engine: Engine,
    private readonly start: Start,
  ) {
    this.#top = new Branch(engine);
  }

  /** Its output is the workflow's outputs. After a failure, another call tries what had not finished. */
  async run(): Promise<Outcome> {
    const { bundle, inputs, run } = this.start;
    this.#mayCompensate = true;
    this.#top = new Branch(this.engine);
    const outcome = await runSteps(this.#runBody, inputs, {
      step: "",
      workflow: bundle.root,
      at: "",
      scope: { run },
      branch: this.#top,
      ceilings: [],
      isIdempotent: false,
      undos: this.#undos,
    });
    if (!isFailure(outcome)) return outcome;
    this.hasCompensated ||= this.#undos.length > 0;
    return this.#compensate(outcome, this.#undos);
  }

  /** It may come more than once. Without `compensate`, what is under way of that is stopped too. */
  cancel({ compensate = true }: { compensate?: boolean }): void {
    this.#mayCompensate &&= compensate;
    this.#top.stop(CANCELLED, "now");
    if (!compensate) for (const branch of this.#compensating) branch.stop(CANCELLED, "now");
  }

  readonly #runBody: RunBody = async (body, site) => {
    const earlier = this.#finished.get(site.step);
    if (earlier) return earlier;
    const mayGoOn = body.on_error === "continue";
    const isIdempotent = body.idempotent ?? site.isIdempotent;
    const own = { ...site, isIdempotent, undos: mayGoOn ? [] : site.undos };
    let outcome = await this.#tryBody(body, own);

    if (!isFailure(outcome)) this.#keepUndo(body, own, outcome);
    else if (mayGoOn && !outcome.final) outcome = await this.#compensate(outcome, own.undos);
    else site.branch.stop(outcome, "gently");
    if (mayGoOn) for (const undo of own.undos) site.undos.push(undo);
    if (!isFailure(outcome) || (mayGoOn && !outcome.final)) this.#finished.set(site.step, outcome);
    return outcome;
  };

  async #tryBody(body: Body, site: Site): Promise<Outcome> {
    const { step, branch } = site;
    const plan = planOf(body, site, this.start.bundle);
    for (let tries = 1; ; tries++) {
      const attempt = { step, attempt: (this.#attempts.get(step) ?? 0) + 1, kind: kindOf(body) };
      this.#attempts.set(step, attempt.attempt);
      const outcome = await this.#tryOnce(body, plan, attempt, site);
      // A fan-out's `retry` is for its items, and an expression would only fail again.
      if (plan.type === "items" || plan.type === "known") return outcome;
      const ms = retryDelayMs(body, tries, outcome);
      if (ms === undefined || !isFailure(outcome)) return outcome;
      const key = `${attemptId(attempt)} retry`;
      if (!branch.isStopped) await branch.watch(key, this.engine.sleep({ key, step, purpose: "retry", ms }));
      // It had attempts left, so `on_error` must not settle it as failed.
      if (branch.isStopped) return { ...outcome, final: true };
    }
  }

  async #tryOnce(body: Body, plan: Plan, attempt: Attempt, site: Site): Promise<Outcome> {
    const counts = this.#counts;
    const { root } = site.branch;
    // These limits stop the whole tree at once, before nested fan-outs multiply. Compensations may go on to
    // twice the count, since each step may still need undoing.
    const attemptsMax = root === this.#top ? LIMITS.runSteps : 2 * LIMITS.runSteps;
    if (counts.attempts >= attemptsMax) root.stop(TOO_MANY_STEPS, "gently");
    if (counts.open >= LIMITS.runOpenSteps) root.stop(TOO_WIDE, "gently");
    if (site.branch.isStopped) return WITHDRAWN;
    counts.attempts++;
    counts.open++;
    const isComposite = plan.type === "items" || plan.type === "steps";
    const work = isComposite ? known(await this.#runComposite(body, plan, attempt, site)) : plan;
    const outcome = await this.#perform(body, work, attempt, site);
    counts.open--;
    return isFailure(outcome) && !isComposite ? blamed(outcome, site.step, placeOf(site)) : outcome;
  }

  #perform(body: Body, work: Work, attempt: Attempt, site: Site): Promise<Outcome> {
    const hasEffect = work.type === "run" || work.type === "tool" || work.type === "agent";
    const outcome = this.engine.perform({
      work,
      item: itemAt(site),
      place: placeOf(site),
      isRepeatable: !hasEffect || site.isIdempotent,
      timeoutMs: durationMs(body.timeout),
      ceilings: site.ceilings,
      ...attempt,
    });
    return work.type === "known" ? outcome : site.branch.watch(attemptId(attempt), outcome);
  }

  async #runComposite(body: Body, plan: Composite, attempt: Attempt, site: Site): Promise<Outcome> {
    const { engine } = this;
    const branch = new Branch(engine, site.branch);
    const given = plan.type === "items" ? { items: plan.items.length } : { inputs: plan.inputs };
    engine.announce({ item: itemAt(site), ...attempt, ...given });
    const [key, ms] = [`${attemptId(attempt)} timeout`, durationMs(body.timeout)];
    const deadline =
      ms &&
      engine.sleep({ key, step: site.step, purpose: "timeout", ms }).then((isDue) => {
        if (isDue) branch.stop(blamed(timedOut(ms), site.step, placeOf(site)), "now");
      });
    const outcome = await (plan.type === "items"
      ? runItems(this.#runBody, body, plan.items, { ...site, branch })
      : runSteps(this.#runBody, plan.inputs, { ...site, branch, workflow: plan.workflow }));
    if (deadline) {
      engine.withdraw(key, "now");
      await deadline;
    }
    return outcome;
  }

  #keepUndo({ compensate }: Body, site: Site, outcome: Outcome): void {
    if (!compensate || outcome.status === "skipped") return;
    const scope = { ...site.scope, output: outcome.output };
    const own = { ...site, step: `${site.step}:compensate`, at: `${site.at}.compensate`, scope };
    site.undos.push({ body: compensate, site: own, order: this.#counts.undos++ });
  }

  /** Empties `undos`: one at a time, the latest first. One that fails does not hold up the others. */
  async #compensate(failure: Failure, undos: Undo[]): Promise<Failure> {
    const due = undos.splice(0).sort((a, b) => b.order - a.order);
    const all = new Branch(this.engine);
    const missed: Failure[] = [];
    this.#compensating.add(all);
    if (!this.#mayCompensate) all.stop(CANCELLED, "now");
    for (const { body, site } of due) {
      const own = { ...site, branch: new Branch(this.engine, all), isIdempotent: false, undos: [] };
      const outcome = all.failure ?? (await this.#runBody(body, own));
      if (isFailure(outcome)) missed.push(all.failure ?? outcome);
    }
    this.#compensating.delete(all);
    if (!missed[0]) return failure;
    const note = `${missed.length} of ${due.length} compensations did not complete. ${missed[0].error.message}`;
    return { ...failure, error: { ...failure.error, message: `${failure.error.message}\n${note}` } };
  }
}

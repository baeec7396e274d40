import type { Engine, Urgency } from "./engine.ts";
import type { Failure } from "./outcome.ts";

/** A part of a run that stops together: a workflow, or a fan-out. */
export class Branch {
  /** The first thing to stop it, if that was not a branch above. */
  failure: Failure | undefined;
  /** The keys of what it waits for, in the branches below it too. */
  readonly #open = new Set<string>();

  constructor(
    private readonly engine: Engine,
    private readonly parent?: Branch,
  ) {}

  get isStopped(): boolean {
    return this.failure !== undefined || this.parent?.isStopped === true;
  }

  /** The run's own, or a compensation's. */
  get root(): Branch {
    return this.parent?.root ?? this;
  }

  stop(failure: Failure, urgency: Urgency): void {
    if (this.failure && urgency === "gently") return;
    this.failure ??= failure;
    for (const key of this.#open) this.engine.withdraw(key, urgency);
  }

  /** Withdraws the task or timer if the branch stops first. */
  async watch<Answer>(key: string, answer: Promise<Answer>): Promise<Answer> {
    for (let branch: Branch | undefined = this; branch; branch = branch.parent) branch.#open.add(key);
    const given = await answer;
    for (let branch: Branch | undefined = this; branch; branch = branch.parent) branch.#open.delete(key);
    return given;
  }
}

import { errorMessage } from "../../../base/errors.ts";
import type { ModelAction } from "../../../gate/action.ts";
import { ModelCalls } from "../../../gate/model-calls.ts";
import { ModelCaller } from "../../../models/caller.ts";
import type { Model } from "../../../models/model.ts";
import type { Policy } from "../../../policy/policy.ts";
import type { Control } from "../../../workflows/embedded/performer.ts";
import type { Effect, Task } from "../../../workflows/interpreter/engine.ts";
import { completed, type Outcome } from "../../../workflows/interpreter/outcome.ts";
import { requireNamedModel } from "../../access/tenant-rules.ts";
import { openModel } from "../../turn/open-model.ts";
import { policyOfRun, type RunContext } from "../context.ts";
import { accountsOf, asStepError } from "./accounts.ts";
import { askModel } from "./ask-model.ts";

export type ModelTask = Task<Extract<Effect, { type: "model" }>>;

const POLICY_LASTS_MS = 1000;

/** A run's `model` steps. They share one gate, so that their calls share commits and wait in one line. */
export class ModelSteps {
  readonly #calls: ModelCalls;
  /** By the name in the definition, which holds no expression. */
  readonly #models = new Map<string | undefined, Promise<Model>>();
  #policy: { value: Promise<Policy>; readAtMs: number } | undefined;

  constructor(private readonly context: RunContext) {
    const { log, audit } = context.session;
    this.#calls = new ModelCalls({
      log,
      audit,
      spender: { project: context.project, agent: `workflow ${context.bundle.root.name}` },
      policy: () => this.#currentPolicy(),
      // Each step has a signal and a clock of its own.
      signal: new AbortController().signal,
      idle: (waiting) => waiting,
    });
  }

  async perform(task: ModelTask, control: Control): Promise<Outcome> {
    const { log, id } = this.context.session;
    try {
      const model = await this.#open(task.work.model);
      const gate = this.#gateFor(task, control);
      const caller = new ModelCaller({ model, gate, log, signal: control.signal, isSilent: true });
      return completed(await askModel(caller, log, task.work));
    } catch (error) {
      throw asStepError(error, id);
    }
  }

  /** The step begins only once its first call has room. Until then it can be withdrawn, and has no timeout. */
  #gateFor({ step: path, ceilings }: ModelTask, { signal, begin }: Control) {
    const accounts = accountsOf(this.context.session.id, ceilings);
    let hasBegun = false;
    const admit = async (action: ModelAction) => {
      const ticket = await this.#calls.admit({ ...action, signal, step: { path, accounts, hasBegun } });
      try {
        if (!hasBegun) await begin();
      } catch (error) {
        ticket.settle({ outcome: "cancelled", error: errorMessage(error) });
        throw error;
      }
      hasBegun = true;
      return ticket;
    };
    return { admit };
  }

  #open(name: string | undefined): Promise<Model> {
    const known = this.#models.get(name);
    if (known) return known;
    const opening = openStepModel(this.context, name);
    this.#models.set(name, opening);
    // A retry may find the key that was missing.
    opening.catch(() => this.#models.delete(name));
    return opening;
  }

  #currentPolicy(): Promise<Policy> {
    const nowMs = performance.now();
    if (!this.#policy || nowMs - this.#policy.readAtMs > POLICY_LASTS_MS) {
      this.#policy = { value: this.#readPolicy(), readAtMs: nowMs };
    }
    return this.#policy.value;
  }

  async #readPolicy(): Promise<Policy> {
    const { session } = this.context;
    const policy = await policyOfRun(this.context);
    await session.audit.keepUnder(policy.audit, session.project);
    return policy;
  }
}

async function openStepModel({ app, project }: RunContext, name: string | undefined): Promise<Model> {
  requireNamedModel(project, name);
  return openModel(app, name);
}

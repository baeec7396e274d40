import { explain, PaddockError } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { Turnstile } from "../../base/turnstile.ts";
import { clipMiddle } from "../../base/wording.ts";
import type { Account } from "../../budget/account.ts";
import { failureFields } from "../../events/failure.ts";
import type { Approval } from "../../events/schema.ts";
import { NO_USAGE } from "../../events/usage.ts";
import { sessionAccount } from "../../gate/accounts.ts";
import type { ToolAction } from "../../gate/action.ts";
import type { ToolResult } from "../../gate/gate.ts";
import { CapRefusal } from "../../gate/model-refusals.ts";
import type { ExtensionContext } from "../../sessions/extension.ts";
import type { TurnEnd } from "../../sessions/turn.ts";
import type { Planning } from "../extensions/plan.ts";
import { runChild, type Task } from "./child-turn.ts";
import type { Child } from "./plan.ts";
import { Relay } from "./relay.ts";
import { WaitingChildren } from "./waiting.ts";

const WAITS = "The child agent stopped to wait for the user's answer, and has not finished.";
const NOT_BEGUN = "Not run: another call needs the user's approval. Make this one again after that.";

/** One turn's `delegate` calls. */
export class Delegation {
  /** Each parent has its own, so a child never waits for a place that its ancestor holds. */
  readonly #door = new Turnstile(LIMITS.childrenAtOnce);
  readonly #stop = new AbortController();
  readonly #running = new Set<Promise<unknown>>();
  readonly #accounts: Account[];
  readonly #relay: Relay;
  readonly #waiting: WaitingChildren;

  constructor(
    private readonly parent: Planning,
    private readonly context: ExtensionContext,
  ) {
    const { setup, policy, log, signal } = context;
    this.#accounts = [...(setup.accounts ?? []), { ...sessionAccount(policy, log.sessionId), of: "parent" }];
    this.#relay = new Relay(log, parent.prepared);
    this.#waiting = new WaitingChildren(log);
    if (signal.aborted) this.#cancel();
    signal.addEventListener("abort", this.#cancel);
  }

  /** Readers go side by side. A writer goes alone, even if its runtime makes every call at once. */
  async run(child: Child, prompt: string, action: ToolAction): Promise<ToolResult> {
    const group = child.effect === "reads" ? "readers" : action;
    const running = this.#door.pass(group, this.#stop.signal, () => this.#run(child, prompt, action));
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
      // The parent ends for its own reason, not for that of a child that it stopped.
      this.context.signal.throwIfAborted();
    }
  }

  async close(): Promise<void> {
    this.context.signal.removeEventListener("abort", this.#cancel);
    this.#cancel();
    await Promise.allSettled(this.#running);
  }

  readonly #cancel = () => {
    this.#stop.abort(
      new PaddockError("cancelled", "Its parent's turn ended.", "What was done so far is kept."),
    );
  };

  async #run(child: Child, prompt: string, action: ToolAction): Promise<ToolResult> {
    const { log, gate } = this.context;
    const { agent, runtime, mode } = child.job;
    const waiting = await this.#waiting.take(action, child.name, prompt);
    // What it waited behind may have been left half done.
    if (waiting === undefined && gate.questions.waiting) return this.#hold(action, [], NOT_BEGUN);
    const about = { call_id: action.callId, child: waiting ?? newId() };
    const task: Task = {
      id: about.child,
      callId: action.callId,
      prompt,
      isCarriedOn: waiting !== undefined,
      accounts: this.#accounts,
      signal: this.#stop.signal,
      onEvent: this.#relay.listener(about, agent.name),
    };
    const { model } = child;
    log.append({ type: "child_started", ...about, agent: child.name, runtime, model, workspace: mode });
    const end = await log
      .flush()
      .then(() => runChild(this.parent, this.context, child, task))
      .catch((thrown) => neverBegun(task.id, explain(thrown)));
    const { status, usage, approvals } = end.result;
    gate.countChild(usage);
    log.append({ type: "child_finished", ...about, status, usage });
    if (end.error && this.#isSharedCap(end.error)) throw end.error;
    return approvals ? this.#hold(action, approvals, WAITS) : resultOf(end);
  }

  async #hold(action: ToolAction, approvals: readonly Approval[], output: string): Promise<ToolResult> {
    await this.context.gate.questions.awaitChild(action, approvals);
    return { outcome: "cancelled", output, summary: "waiting for an answer" };
  }

  /** Whether it is one that binds the parent too. */
  #isSharedCap(error: PaddockError): boolean {
    if (!(error instanceof CapRefusal)) return false;
    const { account, cap } = error.balance;
    const isDaily = this.context.policy.dailyCaps.some(({ source }) => source === cap.source);
    return isDaily || this.#accounts.some(({ name }) => name === account.name);
  }
}

function neverBegun(id: string, error: PaddockError): TurnEnd {
  const result = { type: "result", id, text: "", outputs: {}, usage: NO_USAGE } as const;
  return { result: { ...result, ...failureFields(error) }, error };
}

function resultOf({ result: { text, status }, error }: TurnEnd): ToolResult {
  if (!error) {
    const output = clipMiddle(text, LIMITS.childAnswerBytes).trim() || "The child agent gave no answer.";
    return { outcome: "done", output, summary: "answered" };
  }
  const output = `The child agent did not finish (${status}). ${error.message}\nAny change that it made is kept.`;
  return { outcome: "failed", output, summary: error.message.split("\n", 1)[0] ?? status };
}

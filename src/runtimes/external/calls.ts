import { explain, PaddockError, RESUME_REMEDY } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import { clipMiddle } from "../../base/wording.ts";
import type { ToolAction } from "../../gate/action.ts";
import type { Terms } from "../../gate/decide.ts";
import type { Gate, ToolResult } from "../../gate/gate.ts";
import { INTERRUPTED } from "../../gate/tool-calls.ts";
import { firstLineOf } from "../../tools/summary.ts";
import type { Offer } from "../bridge/offer.ts";
import { actionOf, type ReportedCall } from "./reported-call.ts";

/** `message` is for the model. */
export type Verdict = { allowed: true } | { allowed: false; message: string };

export interface CallOutcome {
  ok: boolean;
  output: string;
  exitCode?: number;
}

export interface CallsParts {
  gate: Gate;
  redactor: Redactor;
  workspace: Terms["workspace"];
  asksFirst: boolean;
  /** What the bridge has. A call of those tools meets the gate there, and not here as well. */
  offer: Offer | undefined;
  /** Awaited before each call is judged. It gives the reason, if the turn is ending and no call may run. */
  beforeCall(): Promise<PaddockError | undefined>;
  /** Ends the turn. */
  fail(reason: PaddockError): void;
}

export const DEFERRED =
  "Not run: this call, or another, needs the user's approval. Stop now. You will be told their answer.";
const ID_LENGTH_MAX = 200;

/** Takes the tool calls that an agent reports through the gate. Each is known by the agent's own id for it. */
export class Calls {
  /** Ends each action of the calls that are being judged or are running. */
  readonly #open = new Map<string, Array<(result: ToolResult) => void>>();
  /** Those that were let through to the bridge. */
  readonly #passed = new Map<string, ReportedCall>();
  readonly #seen = new Set<string>();
  readonly #settling = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(private readonly parts: CallsParts) {}

  get isBusy(): boolean {
    return this.#open.size > 0;
  }

  /** Whether the turn is to end, and wait for a person's answer. */
  get isWaiting(): boolean {
    return this.parts.gate.questions.open.length > 0;
  }

  /** Whether the gate has been asked about this call. */
  has(id: string): boolean {
    return this.#seen.has(id);
  }

  /**
   * Decides a call before it runs, which may take as long as a person does. One that does several things, such as
   * a patch, runs only if each is allowed. An allowed call stays open until `finish`. This never rejects.
   */
  async admit(id: string, ...calls: [ReportedCall, ...ReportedCall[]]): Promise<Verdict> {
    this.#seen.add(id);
    // An agent that uses an id again has done with the earlier call.
    this.#end(id, INTERRUPTED);
    const enders: Array<(result: ToolResult) => void> = [];
    this.#open.set(id, enders);
    try {
      if (this.#open.size > LIMITS.agentOpenCalls) throw tooManyCalls();
      if (calls.length === 1 && this.parts.offer?.ownName(calls[0].name)) {
        this.#passed.set(id, calls[0]);
        return { allowed: true };
      }
      const actions = calls.map((call, index) => this.#actionOf(partId(id, index), call));
      const message = await this.#refusalOf(actions, enders);
      if (message === undefined) return { allowed: true };
      this.#end(id, { outcome: "cancelled", output: message, summary: "not run" });
      return { allowed: false, message };
    } catch (error) {
      this.#end(id, INTERRUPTED);
      this.parts.fail(explain(error));
      return { allowed: false, message: INTERRUPTED.output };
    }
  }

  /** Records a call that can never run, such as one of a tool that Paddock does not know. */
  async refuse(id: string, name: string, input: unknown, problem: string): Promise<Verdict> {
    this.#seen.add(id);
    const { offer } = this.parts;
    const ownName = offer?.ownName(name);
    if (ownName && offer?.accountsFor(ownName, { ok: false })) return { allowed: false, message: problem };
    const [callId, tool] = [id.slice(0, ID_LENGTH_MAX), ownName ?? name.slice(0, ID_LENGTH_MAX)];
    const action: ToolAction = { kind: "tool", callId, name: tool, effect: "reads", input, summary: "" };
    const refusing = this.parts.gate.refuse(action, this.#resultOf({ ok: false, output: problem }));
    await this.#track(refusing).catch((error) => this.parts.fail(explain(error)));
    return { allowed: false, message: problem };
  }

  /** The agent's report of how a call went. One about a call that was denied, or is unknown, is passed over. */
  finish(id: string, outcome: CallOutcome): void {
    const passed = this.#passed.get(id);
    this.#end(id, this.#resultOf(outcome));
    if (passed) void this.observe(id, passed, outcome);
  }

  /** Records a call that the agent ran without asking. If the policy would have stopped it, the turn ends. */
  async observe(id: string, call: ReportedCall, outcome: CallOutcome): Promise<void> {
    this.#seen.add(id);
    const { gate, asksFirst, offer } = this.parts;
    const ownName = offer?.ownName(call.name);
    if (ownName && !outcome.ok) return void (await this.refuse(id, call.name, call.input, outcome.output));
    if (ownName && offer?.accountsFor(ownName, outcome)) return;
    // A runtime that never asks runs only where the policy has accepted that.
    const recording = gate.observe(this.#actionOf(id, call), this.#resultOf(outcome), !asksFirst);
    await this.#track(recording).catch((error) => this.parts.fail(explain(error)));
  }

  /** Settles what is still open. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const id of [...this.#open.keys()]) this.#end(id, INTERRUPTED);
    await this.parts.gate.questions.stop();
    await Promise.allSettled(this.#settling);
  }

  #actionOf(id: string, call: ReportedCall): ToolAction {
    return actionOf(id.slice(0, ID_LENGTH_MAX), call, this.parts.workspace);
  }

  #resultOf({ ok, output, exitCode }: CallOutcome): ToolResult {
    let summary = "";
    if (exitCode !== undefined) summary = `exit code ${exitCode}`;
    else if (!ok) summary = firstLineOf(output, this.parts.redactor);
    return { outcome: ok ? "done" : "failed", output: clipMiddle(output, LIMITS.toolOutputBytes), summary };
  }

  async #refusalOf(actions: ToolAction[], enders: Array<(result: ToolResult) => void>) {
    const { gate, beforeCall } = this.parts;
    const ending = await beforeCall();
    if (ending) return notRun(ending);
    let isDeferred = false;
    for (const action of actions) {
      if (this.#isClosed) return INTERRUPTED.output;
      const refusal = await new Promise<ToolResult | "deferred" | undefined>((resolve, reject) => {
        const letRun = () => {
          // The agent may have given the call up while a person was being asked.
          if (![...this.#open.values()].includes(enders)) return Promise.resolve(INTERRUPTED);
          resolve(undefined);
          return new Promise<ToolResult>((end) => enders.push(end));
        };
        this.#track(gate.perform(action, letRun)).then((result) => resolve(result ?? "deferred"), reject);
      });
      // The rest are still put to the gate, so that all of a patch's questions are raised at once.
      if (refusal === "deferred") isDeferred = true;
      else if (refusal) return refusal.output;
    }
    return isDeferred ? DEFERRED : undefined;
  }

  #end(id: string, result: ToolResult): void {
    for (const end of this.#open.get(id) ?? []) end(result);
    this.#open.delete(id);
    this.#passed.delete(id);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    const forget = () => this.#settling.delete(work);
    this.#settling.add(work);
    work.then(forget, forget);
    return work;
  }
}

/** One call of an agent's may be several actions, as a patch is. */
export function partId(id: string, index: number): string {
  return index === 0 ? id : `${id}.${index}`;
}

export function notRun(ending: PaddockError): string {
  return `Not run: ${ending.message}`;
}

export function tooManyCalls(): PaddockError {
  const message = `The agent has more than ${LIMITS.agentOpenCalls} tool calls open at once.`;
  return new PaddockError("failed", message, RESUME_REMEDY);
}

import { PaddockError } from "../base/errors.ts";
import type { EventLog } from "../events/event-log.ts";
import type { Decision, EventOf, Usage } from "../events/schema.ts";
import { addUsage, NO_USAGE } from "../events/usage.ts";
import { decideAddress, decideHost } from "../policy/network/rules.ts";
import type { Ruling } from "../policy/policy.ts";
import type { ConnectionAction, ModelAction, ToolAction } from "./action.ts";
import { decideTool, isOffered, type Terms } from "./decide.ts";

export type ModelResult = Pick<EventOf<"model_result">, "outcome" | "usage" | "error">;
export type ToolResult = Pick<EventOf<"tool_result">, "outcome" | "output" | "summary">;

export type ConnectionResult = Omit<EventOf<"connection_result">, "type" | "call_id">;

/** An admitted connection: dial one of `addresses`, and no other. With none, the upstream proxy resolves the name. */
export interface ConnectionTicket extends Ticket<ConnectionResult> {
  readonly addresses: readonly string[];
}

/** Leave to go ahead with an action, or a refusal. Either way it is settled once, with the outcome. */
export interface Ticket<Result> {
  readonly decision: Decision;
  settle(result: Result): void;
}

/** Every effect of one turn passes here. The decision is stored before the effect begins. */
export class Gate {
  #steps = 0;
  #usage = NO_USAGE;

  constructor(
    private readonly terms: Terms,
    private readonly log: EventLog,
  ) {}

  /** What the turn's model calls have used so far. */
  get usage(): Usage {
    return this.#usage;
  }

  /** Whether a tool could be admitted at all. One that could not is not offered to the model. */
  permits(toolName: string, effect: ToolAction["effect"]): boolean {
    return isOffered(this.terms, { name: toolName, effect });
  }

  /** A refused model call ends the turn, so it throws; a refused tool call is a result for the model. */
  admit(action: ModelAction): Promise<Ticket<ModelResult>>;
  admit(action: ToolAction): Promise<Ticket<ToolResult>>;
  admit(action: ModelAction | ToolAction): Promise<Ticket<ModelResult> | Ticket<ToolResult>> {
    Object.freeze(action);
    return action.kind === "model" ? this.#admitModel(action) : this.#admitTool(action);
  }

  /** Admits a tool call, performs it if it is allowed, and settles it whatever happens. */
  async perform<Input>(action: ToolAction<Input>, effect: (input: Input) => Promise<ToolResult>) {
    const ticket = await this.admit(action);
    const { decision } = ticket;
    let result: ToolResult = {
      outcome: "cancelled",
      output: "The call was interrupted.",
      summary: "interrupted",
    };
    try {
      if (decision.verdict === "allow") {
        result = await effect(action.input);
      } else {
        const output = `Denied by policy: ${decision.reason} (${decision.source}).`;
        result = { outcome: "denied", output, summary: `denied: ${decision.reason}` };
      }
      return result;
    } finally {
      ticket.settle(result);
    }
  }

  /**
   * `resolve` is called once, and only for a name that is allowed, since a look-up itself carries data out. It
   * gives no address where an upstream proxy will resolve the name, and if it throws, so does this.
   */
  async connect(action: ConnectionAction, resolve: () => Promise<string[]>): Promise<ConnectionTicket> {
    const { callId: call_id, destination, via, request } = action;
    const { policy } = this.terms;
    let decision = unasked(decideHost(policy, destination));
    const found = decision.verdict === "allow" ? await resolve() : [];
    const rulings = found.map((address) => unasked(decideAddress(policy, destination, address)));
    const addresses = found.filter((_, index) => rulings[index]?.verdict === "allow");
    if (addresses.length === 0) decision = rulings[0] ?? decision;
    this.log.append({ type: "connection", call_id, ...destination, via, request, decision });
    await this.log.flush();
    const record = (result: ConnectionResult) =>
      this.log.append({ type: "connection_result", call_id, ...result });
    return { ...once(decision, record), addresses };
  }

  async #admitModel({ callId, model, purpose }: ModelAction): Promise<Ticket<ModelResult>> {
    const { value, source } = this.terms.policy.limits.max_steps;
    const reason = `max_steps of ${value} is reached`;
    const decision: Decision =
      this.#steps++ < value ? { verdict: "allow" } : { verdict: "deny", reason, source };
    this.log.append({ type: "model_call", call_id: callId, model, purpose, decision });
    await this.log.flush();
    const ticket = once<ModelResult>(decision, (result) => {
      if (result.usage) this.#usage = addUsage(this.#usage, result.usage);
      this.log.append({ type: "model_result", call_id: callId, ...result });
    });
    if (decision.verdict === "allow") return ticket;
    ticket.settle({ outcome: "denied" });
    throw new PaddockError(
      "limit",
      `The turn stopped: ${decision.reason} (${decision.source}).`,
      "Carry on with --resume, or raise that limit.",
    );
  }

  async #admitTool(action: ToolAction): Promise<Ticket<ToolResult>> {
    const { callId, name, input, summary } = action;
    const decision = unasked(decideTool(this.terms, action));
    this.log.append({ type: "tool_call", call_id: callId, name, input, summary, decision });
    await this.log.flush();
    const startedAt = Date.now();
    return once(decision, (result) => {
      this.log.append({
        type: "tool_result",
        call_id: callId,
        name,
        ...result,
        duration_ms: Date.now() - startedAt,
      });
    });
  }
}

function once<Result>(decision: Decision, record: (result: Result) => void): Ticket<Result> {
  let settled = false;
  return {
    decision,
    settle(result) {
      if (settled) throw new Error("A ticket was settled twice.");
      settled = true;
      record(result);
    },
  };
}

function unasked(ruling: Ruling): Decision {
  return ruling.verdict === "ask" ? { ...ruling, verdict: "deny" } : ruling;
}

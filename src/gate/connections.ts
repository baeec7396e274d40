import { errorMessage } from "../base/errors.ts";
import type { Decision, EventOf } from "../events/schema.ts";
import { type Destination, decideAddress, decideHost, formatDestination } from "../policy/network/rules.ts";
import type { ConnectionAction, ToolAction } from "./action.ts";
import type { Ask, Questions } from "./questions.ts";
import { type GateParts, type Ticket, ticket } from "./ticket.ts";

type ConnectionResult = Omit<EventOf<"connection_result">, "type" | "call_id">;

/** Dial one of `addresses`, and no other. With none, the upstream proxy resolves the name. */
export interface ConnectionTicket extends Ticket<ConnectionResult> {
  readonly addresses: readonly string[];
}

const DENIALS_TOLD_MAX = 10;

/** The gate's part for connections. */
export class Connections {
  /** A connection of this turn was denied until its question is answered. */
  hasDeferred = false;
  /** The tool calls that are running. A connection is taken to come from one of them. */
  readonly #running = new Set<ToolAction>();
  /** An answer for once lasts while the calls in `during` do, since one download may take many connections. */
  readonly #answers = new Map<string, { decision: Promise<Decision>; during: ToolAction[] }>();
  readonly #beingAsked = new Set<string>();
  readonly #denials = new Map<string, string>();

  constructor(
    private readonly parts: GateParts,
    private readonly questions: Questions,
  ) {}

  async admit(action: ConnectionAction, resolve: () => Promise<string[]>): Promise<ConnectionTicket> {
    const during = [...this.#running];
    const ruling = decideHost(this.parts.terms.policy, action.destination);
    const byName = ruling.verdict === "ask" ? await this.#ask(action, ruling, during) : ruling;
    let found: string[];
    try {
      if (byName.verdict === "allow" && this.parts.audit.refusal) throw this.parts.audit.refusal;
      found = byName.verdict === "allow" ? await resolve() : [];
    } catch (error) {
      this.#logCall(action, byName, during).settle({ outcome: "failed", error: errorMessage(error) });
      throw error;
    }
    const { decision, addresses } = this.#judgeAddresses(action.destination, byName, found);
    const issued = this.#logCall(action, decision, during);
    try {
      await this.parts.log.flush();
      if (decision.verdict === "allow" && this.parts.audit.refusal) throw this.parts.audit.refusal;
    } catch (error) {
      issued.settle({ outcome: "failed", error: errorMessage(error) });
      throw error;
    }
    return { ...issued, addresses };
  }

  /** A person who approved a call that names a host has approved that host, for that call. */
  enter(action: ToolAction, decision: Decision): void {
    this.#running.add(action);
    if (action.destination && decision.approval) {
      const answer = { decision: Promise.resolve(decision), during: [action] };
      this.#answers.set(formatDestination(action.destination), answer);
    }
  }

  /** Ends a running call. Returns what the model should know of its connections, since few programs say. */
  async leave(action: ToolAction): Promise<string[]> {
    const notes: string[] = [];
    this.#running.delete(action);
    const over = [...this.#answers].filter(
      ([, { during }]) => !during.some((call) => this.#running.has(call)),
    );
    // The program gave up while the card was showing, so the answer is kept for its next try.
    const late = over.filter(([name]) => this.#beingAsked.has(name));
    for (const [name] of over) if (!this.#beingAsked.has(name)) this.#answers.delete(name);
    for (const [name, answer] of late) {
      const decision = await answer.decision.catch(() => undefined);
      if (decision?.verdict === "allow")
        notes.push(`[The connection to ${name} is now approved: try again.]`);
      else this.#answers.delete(name);
    }
    notes.push(...this.#denials.values());
    this.#denials.clear();
    return notes;
  }

  #ask(action: ConnectionAction, ask: Ask, during: ToolAction[]): Promise<Decision> {
    const name = formatDestination(action.destination);
    const known = this.#answers.get(name);
    if (known) return known.decision;
    this.#beingAsked.add(name);
    const decision = this.questions
      .aboutConnection(action, ask, during)
      .then((reply): Decision => {
        if ("decision" in reply) return reply.decision;
        this.hasDeferred = true;
        const reason = `${name} needs approval, and is denied until that is given`;
        return { verdict: "deny", reason, source: ask.source, approval: reply.open.id };
      })
      .finally(() => this.#beingAsked.delete(name));
    this.#answers.set(name, { decision, during });
    return decision;
  }

  #judgeAddresses(destination: Destination, byName: Decision, found: readonly string[]) {
    const rulings = found.map((address) => decideAddress(this.parts.terms.policy, destination, address));
    const addresses = found.filter((_, index) => rulings[index]?.verdict === "allow");
    const refusal = addresses.length === 0 ? rulings.find((ruling) => ruling.verdict !== "allow") : undefined;
    const decision: Decision = refusal ? { ...refusal, verdict: "deny" } : byName;
    return { decision, addresses };
  }

  #logCall(action: ConnectionAction, decision: Decision, during: readonly ToolAction[]) {
    const { callId: call_id, destination, via, request, credential } = action;
    const { host, port } = destination;
    const { log } = this.parts;
    log.append({
      type: "connection",
      call_id,
      parent_call_id: during.length === 1 ? during[0]?.callId : undefined,
      host,
      port,
      via,
      request,
      credential,
      decision,
    });
    // A tool that connects from the host reports its own denials.
    const isFromSandbox = via === "proxy" || via === "forward";
    if (decision.verdict === "deny" && isFromSandbox && this.#denials.size < DENIALS_TOLD_MAX) {
      const note = `[Connection denied by policy: ${decision.reason} (${decision.source}).]`;
      this.#denials.set(formatDestination(destination), note);
    }
    return ticket<ConnectionResult>(decision, (result) => {
      log.append({ type: "connection_result", call_id, ...result });
    });
  }
}

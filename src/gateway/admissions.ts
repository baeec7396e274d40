import { formatDestination } from "../base/addresses.ts";
import { PaddockError } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import { count } from "../base/wording.ts";
import type { ConnectionAction } from "../gate/action.ts";
import type { ConnectionTicket } from "../gate/gate.ts";
import { decideHost } from "../policy/network/rules.ts";
import type { NetworkParts } from "./network.ts";
import { Refusal } from "./refusal.ts";

export type Attempt = Pick<ConnectionAction, "destination" | "via" | "request">;

const REQUEST_LENGTH_MAX = 2000;

/** Takes connections to the gate, and keeps a loop of refused ones from filling the log. */
export class Admissions {
  readonly #approved = new Set<string>();
  #logged = 0;
  #unlogged = 0;

  constructor(private readonly parts: NetworkParts) {}

  /** Gives a ticket to settle, or throws. */
  async admit(attempt: Attempt, resolve: () => Promise<string[]>): Promise<ConnectionTicket> {
    const { destination, via } = attempt;
    if (this.#logged >= LIMITS.loggedDenials) this.#refuseUnlogged(attempt);
    const request = attempt.request?.slice(0, REQUEST_LENGTH_MAX);
    const action = { kind: "connection", callId: `conn_${newId()}`, destination, via, request } as const;
    const ticket = await this.parts.gate.connect(action, resolve).catch((error) => {
      throw error instanceof PaddockError ? new Refusal(502, `${error.message} ${error.remedy}`) : error;
    });
    const { decision } = ticket;
    if (decision.verdict === "allow") {
      if (decision.approval) this.#approved.add(formatDestination(destination));
      return ticket;
    }
    this.#logged++;
    ticket.settle({ outcome: "denied" });
    throw decision.approval ? new Refusal(403, decision.reason) : denial(decision);
  }

  close(): void {
    if (this.#unlogged === 0) return;
    const rest = count(this.#unlogged, "more denied connection");
    this.parts.log.warn(`After the first ${LIMITS.loggedDenials}, ${rest} went unlogged.`);
  }

  /** This can only refuse. Whatever may go ahead still passes the gate. */
  #refuseUnlogged({ destination }: Attempt): void {
    const ruling = decideHost(this.parts.policy, destination);
    if (ruling.verdict === "allow" || this.#approved.has(formatDestination(destination))) return;
    this.#unlogged++;
    throw denial(ruling);
  }
}

function denial({ reason, source }: { reason: string; source: string }): Refusal {
  return new Refusal(403, `Denied by policy: ${reason} (${source}).`);
}

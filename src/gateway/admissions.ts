import { type Destination, formatDestination } from "../base/addresses.ts";
import { PaddockError, withRemedy } from "../base/errors.ts";
import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import { count } from "../base/wording.ts";
import type { ConnectionAction } from "../gate/action.ts";
import { denialText } from "../gate/decide.ts";
import type { ConnectionTicket } from "../gate/gate.ts";
import { decideHost } from "../policy/network/rules.ts";
import { clip } from "./clip.ts";
import type { NetworkParts } from "./network.ts";
import { Refusal } from "./refusal.ts";

export type Attempt = Pick<ConnectionAction, "destination" | "via" | "request" | "credential">;

const REQUEST_LENGTH_MAX = 2000;

/** Takes connections to the gate, and keeps a loop of refused ones from filling the log. */
export class Admissions {
  /** How many denials of each destination were logged. */
  readonly #repeats = new Map<string, number>();
  readonly #hosts = new Set<string>();
  #logged = 0;
  #unlogged = 0;

  constructor(private readonly parts: NetworkParts) {}

  /** Gives a ticket to settle, or throws. */
  async admit(attempt: Attempt, resolve: () => Promise<string[]>): Promise<ConnectionTicket> {
    const { destination, via, credential } = attempt;
    // This can only refuse. Whatever asks or is allowed always passes the gate.
    const ruling = decideHost(this.parts.policy, destination);
    if (ruling.verdict === "deny" && !this.#takeRoomInLog(destination)) {
      this.#unlogged++;
      throw new Refusal(403, denialText(ruling));
    }
    const request = clip(this.parts.log.redactor, attempt.request, REQUEST_LENGTH_MAX);
    const callId = `conn_${newId()}`;
    const action = { kind: "connection", callId, destination, via, request, credential } as const;
    const ticket = await this.parts.gate.connect(action, resolve).catch((error) => {
      throw error instanceof PaddockError ? new Refusal(502, withRemedy(error)) : error;
    });
    const { decision } = ticket;
    if (decision.verdict === "allow") return ticket;
    ticket.settle({ outcome: "denied" });
    throw new Refusal(403, decision.approval ? decision.reason : denialText(decision));
  }

  close(): void {
    if (this.#unlogged === 0) return;
    const rest = count(this.#unlogged, "more denied connection");
    this.parts.log.warn(`${rest} went unlogged, beyond what a turn logs of one destination or of all.`);
  }

  /** A host's first denial has room of its own, so that a flood at another cannot hide it. */
  #takeRoomInLog(destination: Destination): boolean {
    const key = formatDestination(destination);
    const repeats = this.#repeats.get(key) ?? 0;
    if (!this.#hosts.has(destination.host)) {
      if (this.#hosts.size >= LIMITS.loggedDeniedHosts) return false;
      this.#hosts.add(destination.host);
    } else if (repeats >= LIMITS.loggedDenialRepeats || this.#logged >= LIMITS.loggedDenials) return false;
    this.#repeats.set(key, repeats + 1);
    this.#logged++;
    return true;
  }
}

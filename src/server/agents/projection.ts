import type { SessionEvent } from "../../events/schema.ts";
import { addUsage, NO_USAGE } from "../../events/usage.ts";
import { type Chain, showTurn } from "./chain.ts";
import { type ItemChange, Items, partOf } from "./items.ts";
import { OF_ITEMS, OF_STATE, type Position } from "./position.ts";
import { IDLE, IN_PROGRESS, type SessionState, waitingFor } from "./show-session.ts";

/** An event of this API. Its type lacks the prefix `agent.session.`. */
export interface Update {
  position: Position;
  type: string;
  fields?: Record<string, unknown>;
  /** For an event that carries the session. */
  state?: SessionState;
  /** For an event of the agent's output. */
  itemId?: string;
}

type Unplaced = Omit<Update, "position">;

const STREAMS = {
  message: { part: "turn.content_part", text: "turn.output_text", at: { content_index: 0 } },
  reasoning: {
    part: "turn.reasoning_summary_part",
    text: "turn.reasoning_summary_text",
    at: { summary_index: 0 },
  },
};

/** Turns a session's log into this API's events, the same ones at each reading. Begin at a prompt's turn. */
export class Projection {
  readonly #items = new Items();
  #chain: Chain | undefined;
  #outputs = 0;
  /** The `output_index` of each open item. */
  readonly #indexes = new Map<number, number>();

  take(event: SessionEvent): Update[] {
    const ofItems = this.#items.take(event).flatMap((change) => this.#ofItem(change));
    const ofState = this.#ofState(event);
    // A prompt is the one item that must follow its turn's event.
    const [first, second] =
      event.type === "turn_accepted" ? [[], [...ofState, ...ofItems]] : [ofItems, ofState];
    const placed = (updates: Unplaced[], group: number) =>
      updates.map((update, index): Update => ({ ...update, position: [event.seq, group, index] }));
    return [...placed(first, OF_ITEMS), ...placed(second, OF_STATE)];
  }

  #ofState(event: SessionEvent): Unplaced[] {
    if (event.type === "turn_accepted" && event.origin === event.turn_id) {
      const { turn_id: id, session_id, agent, at: created_at } = event;
      const unstarted = { started_at: null, ended_at: null, usage: NO_USAGE, result: undefined };
      this.#chain = { id, session_id, agent, created_at, ...unstarted };
      this.#outputs = 0;
      return [ofTurn("created", this.#chain), ofSession(IN_PROGRESS)];
    }
    const chain = this.#chain;
    if (!chain) return [];
    switch (event.type) {
      case "turn_accepted":
        chain.result = undefined;
        return [ofSession(IN_PROGRESS)];
      case "turn_started":
        chain.started_at ??= event.at;
        return [ofTurn("in_progress", chain)];
      case "result":
        Object.assign(chain, {
          result: event,
          ended_at: event.at,
          usage: addUsage(chain.usage, event.usage),
        });
        if (event.status === "waiting") return [ofSession(waitingFor(event.approvals ?? [], chain.id))];
        return [ofTurn(showTurn(chain).status, chain), ofSession(IDLE)];
      default:
        return [];
    }
  }

  #ofItem({ step, key, item, text }: ItemChange): Unplaced[] {
    const { id: itemId, turn_id } = item;
    if (item.role === "user")
      return [{ type: "turn.item.added", fields: { turn_id, item, output_index: null } }];
    if (step === "added") this.#indexes.set(key, this.#outputs++);
    const where = { turn_id, output_index: this.#indexes.get(key) };
    if (step === "done") this.#indexes.delete(key);
    const whole = { type: `turn.item.${step}`, itemId, fields: { ...where, item } };
    if (text === undefined) return [whole];

    const stream = item.type === "reasoning" ? STREAMS.reasoning : STREAMS.message;
    const inner = (type: string, fields: object) => ({
      type,
      itemId,
      fields: { ...where, item_id: itemId, ...stream.at, ...fields },
    });
    if (step === "delta") return [inner(`${stream.text}.delta`, { delta: text })];
    const part = partOf(item.type, text);
    if (step === "added") return [whole, inner(`${stream.part}.added`, { part })];
    const status = item.status === "incomplete" ? item.status : null;
    return [inner(`${stream.text}.done`, { text }), inner(`${stream.part}.done`, { part, status }), whole];
  }
}

function ofTurn(what: string, chain: Chain): Unplaced {
  const turn = showTurn(chain);
  return {
    type: `turn.${what}`,
    fields: { turn_id: turn.id, turn, ...(turn.usage && { usage: turn.usage }) },
  };
}

function ofSession(state: SessionState): Unplaced {
  return { type: state.status, state };
}

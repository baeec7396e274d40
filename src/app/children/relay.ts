import type { EventListener, EventLog } from "../../events/event-log.ts";
import type { EventOf } from "../../events/schema.ts";
import { warningsOf } from "../turn/begin-turn.ts";
import type { Preparation } from "../turn/preparation.ts";

/** Tells a parent's log what its children do. All else stays in their own. */
export class Relay {
  /** Each child starts with the warnings that its parent has given already. */
  readonly #warned: Set<string>;

  constructor(
    private readonly log: EventLog,
    parent: Preparation,
  ) {
    this.#warned = new Set(warningsOf(parent));
  }

  listener(about: Pick<EventOf<"child_call">, "call_id" | "child">, agent: string): EventListener {
    return (event) => {
      if (event.type === "tool_call" || event.type === "child_call") {
        const verdict = event.type === "tool_call" ? event.decision.verdict : event.verdict;
        this.log.append({ type: "child_call", ...about, name: event.name, summary: event.summary, verdict });
      }
      if (event.type !== "notice" || event.level !== "warning" || this.#warned.has(event.message)) return;
      this.#warned.add(event.message);
      this.log.warn(`${agent}: ${event.message}`);
    };
  }
}

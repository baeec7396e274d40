import { listSome } from "../../base/wording.ts";
import type { EventLog } from "../../events/event-log.ts";
import type { Screen } from "./screen.ts";

/** The names are the agent's, so they could fill the log. */
const NAMES_MAX = 32;
const NAME_LENGTH_MAX = 64;

/** Tells the user what was taken out of requests, once for each name. */
export class Removals {
  readonly #mentioned = new Set<string>();

  constructor(private readonly log: EventLog) {}

  mention({ ungranted, barred }: Screen): void {
    this.#mention(
      ungranted,
      "These may act at the provider, outside the sandbox. To allow one, add its name to models.provider_tools in your policy.",
    );
    this.#mention(
      barred,
      "These could be billed beyond what is reserved for a call, or pass by the model rules.",
    );
  }

  #mention(removed: ReadonlySet<string>, why: string): void {
    const names = new Set([...removed].map((name) => name.slice(0, NAME_LENGTH_MAX)));
    const fresh = [...names]
      .filter((name) => !this.#mentioned.has(name))
      .slice(0, NAMES_MAX - this.#mentioned.size);
    if (fresh.length === 0) return;
    for (const name of fresh) this.#mentioned.add(name);
    this.log.append({
      type: "notice",
      level: "info",
      message: `Removed from the agent's requests: ${listSome(fresh)}. ${why}`,
    });
  }
}

import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { Redactor } from "../../base/redactor.ts";
import type { EventLog } from "../../events/event-log.ts";
import { AgentFault } from "./agent-process.ts";

type Kind = "text" | "reasoning";

/** What an agent says, logged as the native loop's is: in deltas, and then as a whole reply. */
export class Speech {
  /** The latest reply that had any text. */
  answer = "";
  #text = "";
  #bytes = 0;
  #streams: Partial<Record<Kind, ReturnType<Redactor["stream"]>>> = {};

  constructor(
    private readonly log: EventLog,
    private readonly model: string,
  ) {}

  /** Throws once the agent has said too much. */
  add(kind: Kind, text: string): void {
    this.#bytes += Buffer.byteLength(text);
    if (this.#bytes > LIMITS.agentTextBytes) {
      const message = `The agent wrote more than ${formatBytes(LIMITS.agentTextBytes)} of text in one turn.`;
      throw new AgentFault("failed", message, "Have it write long output to a file.");
    }
    if (kind === "text") this.#text += text;
    this.#streams[kind] ??= this.log.redactor.stream();
    this.#show(kind, this.#streams[kind].push(text));
  }

  /** Ends a reply. A tool call and the end of the turn do that by themselves. */
  end(): void {
    for (const kind of ["reasoning", "text"] as const) this.#show(kind, this.#streams[kind]?.end() ?? "");
    this.#streams = {};
    const text = this.#text;
    this.#text = "";
    if (text.trim() === "") return;
    this.answer = text;
    this.log.append({ type: "reply", model: this.model, parts: [{ type: "text", text }] });
  }

  #show(kind: Kind, text: string): void {
    if (text !== "") this.log.append({ type: `${kind}_delta`, text });
  }
}

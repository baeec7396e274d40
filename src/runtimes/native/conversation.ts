import { listSome } from "../../base/wording.ts";
import type { EventBody, EventOf } from "../../events/schema.ts";
import type { Message } from "../../models/model.ts";
import { estimateParts, estimateText } from "../../models/token-estimate.ts";

/** What the model is shown, as a projection of the session's events. A live turn and a resumed one build it alike. */
export class Conversation {
  messages: Message[] = [];
  /** What the user last asked for, which compaction keeps word for word. */
  latestPrompt = "";
  /** The provider's count at the last reply, plus an estimate of what has been added since. */
  tokens = 0;
  #reportedTokens: number | undefined;

  apply(event: EventBody): void {
    switch (event.type) {
      case "turn_started":
        this.latestPrompt = event.prompt;
        this.messages.push({ role: "user", text: event.prompt });
        this.tokens += estimateText(event.prompt);
        break;
      case "model_result":
        this.#reportedTokens = event.usage && event.usage.input_tokens + event.usage.output_tokens;
        break;
      case "reply":
        this.messages.push({ role: "assistant", model: event.model, parts: event.parts, outputs: new Map() });
        this.tokens = this.#reportedTokens || this.tokens + estimateParts(event.parts);
        break;
      case "tool_result": {
        const reply = this.messages.at(-1);
        if (reply?.role !== "assistant") break;
        reply.outputs.set(event.call_id, { text: event.output, isError: event.outcome !== "done" });
        this.tokens += estimateText(event.output);
        break;
      }
      case "compaction":
        this.messages = [{ role: "user", text: event.text }];
        this.tokens = estimateText(event.text);
        break;
      case "applied":
      case "undone":
      case "discarded":
        this.messages.push({ role: "user", text: `[Note from Paddock: the user ${reviewNote(event)}.]` });
        break;
    }
  }
}

function reviewNote(event: EventOf<"applied" | "undone" | "discarded">): string {
  const paths = listSome(event.paths, 20) || "the project";
  if (event.type === "discarded") return `discarded your staged changes to ${paths}`;
  if (event.type === "undone") {
    return `took your changes to ${paths} back out of the project, so they are staged again`;
  }
  if (event.hunks_left === 0) return `applied your changes to ${paths}`;
  return `applied changes to ${paths}, but not all that you made. The rest is still staged, and you still see it`;
}

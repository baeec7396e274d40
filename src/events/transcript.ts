import type { EventBody } from "./schema.ts";

/** What is stored of an event when transcripts are off: that it happened, and none of what was said. */
export function withoutTranscript(event: EventBody): EventBody | undefined {
  switch (event.type) {
    case "text_delta":
    case "reasoning_delta":
    case "reply":
      return undefined;
    case "turn_started":
      return { ...event, prompt: "" };
    case "tool_call":
      return { ...event, input: null, summary: "" };
    case "tool_result":
      return { ...event, output: "", summary: "" };
    case "compaction":
    case "result":
      return { ...event, text: "" };
    case "model_call":
    case "model_result":
    case "notice":
    case "staged":
    case "applied":
    case "undone":
    case "discarded":
      return event;
  }
}

// The build puts this in the place of the AI SDK's own reader, which passes each event through three web streams.
// Making those, and moving events along them, was a tenth of a step.
import { createParser } from "eventsource-parser";

/** The data of each server-sent event, parsed. `httpFetch` bounds the whole reply, and so each event. */
export function readJsonEvents<Parsed>(
  bytes: ReadableStream<Uint8Array>,
  parse: (data: string) => Promise<Parsed>,
): ReadableStream<Parsed> {
  const reader = bytes.getReader();
  const decoder = new TextDecoder();
  const arrived: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data !== "[DONE]" && arrived.push(data) });
  return new ReadableStream<Parsed>(
    {
      async pull(controller) {
        while (arrived.length === 0) {
          const { done, value } = await reader.read();
          if (done) return controller.close();
          parser.feed(decoder.decode(value, { stream: true }));
        }
        for (const data of arrived.splice(0)) controller.enqueue(await parse(data));
      },
      cancel: (reason) => reader.cancel(reason),
    },
    // Reading ahead could meet an error, which would discard the events that came before it.
    { highWaterMark: 0 },
  );
}

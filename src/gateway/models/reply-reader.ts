import { createParser } from "eventsource-parser";
import { LIMITS } from "../../base/limits.ts";
import { fieldsOf, parseJson } from "../../models/fields.ts";
import type { Progress } from "./progress.ts";

/** Follows a reply in bounded memory. Its text is Latin-1, a character for each byte. */
export interface ReplyReader {
  push(text: string): void;
  end(): void;
}

/** An event that is too long to keep is passed over, and taken to be all output. */
export function streamReader(progress: Progress): ReplyReader {
  let pendingBytes = 0;
  let isSkipping = false;
  const parser = createParser({
    onEvent({ data }) {
      pendingBytes = 0;
      if (data === "[DONE]") progress.isComplete = true;
      else progress.read(fieldsOf(parseJson(data)));
    },
  });
  return {
    push(text) {
      const start = isSkipping ? text.indexOf("\n") : 0;
      if (start === -1) {
        progress.bytes += text.length;
        return;
      }
      pendingBytes += text.length - start;
      parser.feed(text.slice(start));
      isSkipping = pendingBytes > LIMITS.gatewayHeldBytes;
      if (!isSkipping) return;
      progress.bytes += pendingBytes;
      pendingBytes = 0;
      parser.reset();
    },
    end: () => parser.feed("\n\n"),
  };
}

/** For a reply that is one JSON object. */
export function wholeReader(progress: Progress): ReplyReader {
  let whole = "";
  let bytes = 0;
  return {
    push(text) {
      bytes += text.length;
      whole = bytes > LIMITS.gatewayHeldBytes ? "" : whole + text;
    },
    end() {
      const reply = parseJson(whole);
      if (reply === undefined) progress.bytes = bytes;
      else progress.read(fieldsOf(reply));
      progress.isComplete = bytes > 0;
    },
  };
}

import { readConfigFile } from "../base/config/read.ts";
import { newId } from "../base/ids.ts";
import { LIMITS } from "../base/limits.ts";
import { count } from "../base/wording.ts";
import type { ReplyPart } from "../events/schema.ts";
import { ModelFailure } from "./failures.ts";
import type { Model } from "./model.ts";
import { type RecordedReply, recordingSchema } from "./recording.ts";

const NO_TOKENS = { input_tokens: 0, output_tokens: 0, cache_read_tokens: 0, cache_write_tokens: 0 };

/** A model that gives a recording's replies in order, whatever it is asked. The tools still run for real. */
export function replayModel(name: string, file: string): Omit<Model, "aliases"> {
  const { replies } = readConfigFile(file, recordingSchema, LIMITS.recordingBytes).value;
  let next: number | undefined;
  return {
    name,
    facts: async () => ({ contextTokens: Number.POSITIVE_INFINITY, costUsd: () => 0 }),
    async send({ messages }, onDelta) {
      // A turn that carries on after an approval has had its first replies already.
      next ??= messages.length - 1 - messages.findLastIndex(({ role }) => role === "user");
      const reply = replies[next++];
      if (!reply) {
        const message = `The recording ${file} ran out after ${count(replies.length, "answer")}.`;
        throw new ModelFailure(
          "none",
          message,
          "End it with a reply that calls no tool, or record it again.",
        );
      }
      if (reply.text) onDelta("text", reply.text);
      return { parts: partsOf(reply), finish: reply.finish ?? "stop", tokens: NO_TOKENS };
    },
  };
}

function partsOf({ text, tool_calls = [] }: RecordedReply): ReplyPart[] {
  const calls = tool_calls.map(({ name, input = {} }): ReplyPart => {
    const json = typeof input === "string" ? input : JSON.stringify(input);
    return { type: "tool_call", call_id: `call_${newId()}`, name, arguments: json };
  });
  return text ? [{ type: "text", text }, ...calls] : calls;
}

import * as z from "zod";
import { pageOf } from "../app/api/fields.ts";
import type { Outcome, Usage } from "../events/schema.ts";

/** Paddock runs every tool itself, and OpenAI's APIs know such tools as those of an MCP server. */
export const SERVER_LABEL = "paddock";

export const CALL_STATUS = {
  done: "completed",
  denied: "failed",
  failed: "failed",
  cancelled: "incomplete",
} as const satisfies Record<Outcome, string>;

export const usageResource = z.object({
  input_tokens: z.number(),
  input_tokens_details: z.object({ cached_tokens: z.number(), cache_write_tokens: z.number() }),
  output_tokens: z.number(),
  output_tokens_details: z.object({ reasoning_tokens: z.number() }),
  total_tokens: z.number(),
});

export function showUsage(usage: Usage): z.infer<typeof usageResource> {
  const { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = usage;
  return {
    input_tokens,
    input_tokens_details: { cached_tokens: cache_read_tokens, cache_write_tokens },
    output_tokens,
    // They are counted with the rest of the output.
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: input_tokens + output_tokens,
  };
}

export function unixSeconds(time: string): number {
  return Math.floor(Date.parse(time) / 1000);
}

export function listOf<Each extends z.ZodType>(each: Each) {
  const id = z.string().nullable();
  return pageOf(each).extend({ object: z.literal("list"), first_id: id, last_id: id });
}

export function showList<Each extends { id: string }>(data: Each[], has_more: boolean) {
  const [first_id, last_id] = [data[0]?.id ?? null, data.at(-1)?.id ?? null];
  return { object: "list" as const, data, has_more, first_id, last_id };
}

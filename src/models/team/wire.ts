// What a team's server tells a laptop.
import * as z from "zod";
import { plainName } from "../../base/config/fields.ts";
import { MODEL_NAME } from "../model.ts";

const name = z.string().regex(MODEL_NAME);
const price = z.number().nonnegative();
const tokens = z.int().positive().nullable();

export const teamModel = z.object({
  provider: plainName.describe("Its calls go to `/gateway/PROVIDER/v1`."),
  model: name.describe("What a call gives as its `model`."),
  aliases: z.array(z.string()).describe("The server's names that led to it."),
  protocols: z
    .array(z.enum(["messages", "responses", "chat"]))
    .min(1)
    .describe("The provider's own comes first."),
  vendor: z.string().nullable().describe("The provider's id in the price list."),
  prices: z
    .object({
      input_usd_per_mtok: price,
      output_usd_per_mtok: price,
      cache_read_usd_per_mtok: price,
      cache_write_usd_per_mtok: price,
    })
    .nullable()
    .describe("For a short prompt."),
  has_list_prices: z.boolean().describe("They are the price list's, which also knows those of long prompts."),
  context_tokens: tokens,
  max_output_tokens: tokens,
  images: z.boolean(),
});

export const teamStanding = z.object({
  name: z.string().describe("The person: the name of the key."),
  project: z.string(),
  daily_cost_usd: z.number().nullable(),
  spent_today_usd: z.number(),
  models: z.array(z.string()).describe("Those that the server knows of. A provider may have more."),
});

export type TeamModel = z.infer<typeof teamModel>;
export type TeamStanding = z.infer<typeof teamStanding>;

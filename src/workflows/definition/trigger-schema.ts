import * as z from "zod";
import { section, variableName } from "../../base/config/fields.ts";
import { jsonObject, literal, text } from "./fields.ts";

const inputs = jsonObject.optional().describe("The run's inputs. Expressions see only `event`.");

export const triggersSchema = section({
  webhook: section({
    secret: literal(variableName).describe("A grant: the vault secret that deliveries are signed with."),
    if: z.string().optional().describe("A condition on `event`. Other deliveries start nothing."),
    inputs,
  })
    .optional()
    .describe("Starts a run for each signed delivery."),
  schedule: section({
    cron: text.describe("When, as in a crontab."),
    timezone: text.optional().describe("The IANA time zone that `cron` is read in."),
    inputs,
  })
    .optional()
    .describe("Starts a run at set times."),
});

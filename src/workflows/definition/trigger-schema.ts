import * as z from "zod";
import { section, variableName } from "../../base/config/fields.ts";
import { LIMITS } from "../../base/limits.ts";
import { patternProblem, SOME_TIME } from "../triggers/pattern.ts";
import { Schedule } from "../triggers/schedule.ts";
import { isZone } from "../triggers/zone.ts";
import { jsonObject, literal, mapping } from "./fields.ts";

const cron = z
  .string()
  .max(LIMITS.cronCharacters, { abort: true })
  .superRefine((text, context) => {
    const problem = patternProblem(text);
    if (problem) context.addIssue(problem);
  });

const timezone = z.string().refine(isZone, "must be an IANA time zone, such as Europe/Berlin");

const inputs = jsonObject.optional().describe("The run's inputs. Expressions see only `event`.");

export const triggersSchema = section({
  webhook: mapping({
    secret: literal(variableName).describe("A grant: the vault secret that deliveries are signed with."),
    if: z.string().optional().describe("A condition on `event`. Other deliveries start nothing."),
    inputs,
  })
    .optional()
    .describe("Starts a run for each signed delivery."),
  schedule: mapping({
    cron: cron.describe("When: the five fields of a crontab, or six with seconds first."),
    timezone: timezone.optional().describe("The IANA time zone that `cron` is read in. By default UTC."),
    inputs,
    missed: z
      .enum(["latest", "skip"])
      .optional()
      .describe("For ticks that passed with no server: by default one run, for the latest."),
    overlap: z
      .enum(["skip", "allow"])
      .optional()
      .describe("For a tick that comes while the last run has not ended: by default it is skipped."),
  })
    .refine((terms) => Number.isFinite(new Schedule(terms).next(SOME_TIME)), {
      path: ["cron"],
      message: "never fires, since the clocks of its time zone skip every time that it matches",
      when: ({ issues }) => issues.length === 0,
    })
    .optional()
    .describe("Starts a run at set times."),
});

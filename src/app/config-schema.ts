import * as z from "zod";
import { section } from "../base/config/fields.ts";
import { modelSettingsShape } from "../models/settings.ts";

export const configSchema = section({
  ...modelSettingsShape,
  transcripts: z.boolean().optional(),
  staging: z.enum(["overlay", "copy"]).optional(),
});

export type Config = z.infer<typeof configSchema>;

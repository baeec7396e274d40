import * as z from "zod";
import { seconds, section } from "../base/config/fields.ts";
import { LAYER_KINDS } from "../events/layer-kind.ts";
import { modelSettingsShape } from "../models/settings.ts";

export const configSchema = section({
  ...modelSettingsShape,
  transcripts: z.boolean().optional(),
  approval_seconds: seconds.optional(),
  staging: z.enum(LAYER_KINDS).optional(),
});

export type Config = z.infer<typeof configSchema>;

import * as z from "zod";
import { section } from "../base/config/fields.ts";
import { LAYER_KINDS } from "../events/layer-kind.ts";
import { modelSettingsShape } from "../models/settings.ts";

export const configSchema = section({
  ...modelSettingsShape,
  transcripts: z.boolean().optional(),
  staging: z.enum(LAYER_KINDS).optional(),
});

export type Config = z.infer<typeof configSchema>;

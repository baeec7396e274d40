import * as z from "zod";
import { seconds, section } from "../base/config/fields.ts";
import { LAYER_KINDS } from "../events/layer-kind.ts";
import { modelSettingsShape } from "../models/settings.ts";
import { forgesSection } from "./forges/settings.ts";
import { settingsSection } from "./service/settings.ts";

const { model, providers, models, aliases } = modelSettingsShape;

export const configSchema = section({
  ...modelSettingsShape,
  model: model.describe("The default model: PROVIDER/MODEL, or an alias."),
  providers: providers.describe("Providers by name, beside those that a key in the environment brings."),
  models: models.describe("Prices and sizes by PROVIDER/MODEL, in place of the known ones."),
  aliases: aliases.describe("Short names for models."),
  transcripts: z
    .boolean()
    .optional()
    .describe("false keeps no conversation text, so there is no resume or replay."),
  approval_seconds: seconds.optional().describe("How long a question waits before it counts as denied."),
  agent_silence_seconds: seconds
    .optional()
    .describe("How long another agent may be silent, with no call under way, before it counts as hung."),
  staging: z
    .enum(LAYER_KINDS)
    .optional()
    .describe("How changes are staged. By default, on an overlay where one works."),
  template_index: z
    .string()
    .min(1)
    .optional()
    .describe("The JSON file or URL that `paddock template search` reads."),
  forges: forgesSection
    .optional()
    .describe(
      "Where pull requests are opened, by the host in a remote's URL. github.com and gitlab.com are known.",
    ),
  server: settingsSection.optional().describe("The settings of `paddock serve`."),
});

export type Config = z.infer<typeof configSchema>;

import * as z from "zod";
import { plainName, positiveInteger, section, variableName } from "../base/config/fields.ts";
import { API_NAMES } from "./apis/api.ts";

const baseUrl = z
  .string()
  .trim()
  .refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
    message: "must be an http or https URL, such as http://127.0.0.1:11434/v1",
    abort: true,
  })
  .refine((url) => !new URL(url).username, "must not hold a password; use api_key_env or api_key_secret");

const price = z.number().nonnegative().optional();
const cloudName = z
  .string()
  .regex(/^[\w.:-]+$/, "must hold only letters, digits and dashes")
  .optional();

const provider = section({
  api: z
    .enum([...API_NAMES, "paddock"])
    .optional()
    .describe("`paddock` is a team's server."),
  base_url: baseUrl.optional(),
  api_key_env: variableName.optional(),
  api_key_secret: variableName.optional(),
  /** Bedrock's region, or Vertex's location. */
  region: cloudName,
  /** Vertex's project. */
  project: cloudName,
}).refine(({ api_key_env, api_key_secret }) => !(api_key_env && api_key_secret), {
  path: ["api_key_secret"],
  message: "cannot be used with api_key_env; keep one",
});

const model = section({
  input_usd_per_mtok: price,
  output_usd_per_mtok: price,
  cache_read_usd_per_mtok: price,
  cache_write_usd_per_mtok: price,
  context_tokens: positiveInteger.optional(),
  max_output_tokens: positiveInteger.optional(),
  images: z.boolean().optional().describe("Whether it takes images. By default all do but DeepSeek's."),
});

/** The keys of `config.yaml` that concern models. */
export const modelSettingsShape = {
  model: z.string().trim().min(1).optional(),
  providers: z.record(plainName, provider).optional(),
  models: z.record(z.string().regex(/^[^/]+\/.+/, "must be named PROVIDER/MODEL"), model).optional(),
  aliases: z.record(plainName, z.string().trim().min(1)).optional(),
};

export type ProviderSettings = z.infer<typeof provider>;
export type ModelOverrides = z.infer<typeof model>;
export type ModelSettings = z.infer<z.ZodObject<typeof modelSettingsShape>>;

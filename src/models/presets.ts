import type { Environment } from "../base/host.ts";
import { Secret } from "../base/secret.ts";
import type { ApiName } from "./apis/api.ts";

/** A provider that needs no entry in `config.yaml`. */
export interface Preset {
  api: ApiName;
  keyVariables: string[];
  baseUrl?(env: Environment): string | undefined;
  /** Used when no model is named and this is the first provider with a key. */
  defaultModel?: string;
  /** Its id in the price list. */
  vendor: string;
}

function compatible(vendor: string, keyVariable: string, baseUrl: string, defaultModel?: string): Preset {
  return { api: "openai-chat", keyVariables: [keyVariable], baseUrl: () => baseUrl, defaultModel, vendor };
}

function azureUrl(env: Environment): string | undefined {
  if (env.AZURE_OPENAI_ENDPOINT)
    return env.AZURE_OPENAI_ENDPOINT.replace(/(\/openai(\/v1)?)?\/*$/, "/openai/v1");
  return env.AZURE_RESOURCE_NAME && `https://${env.AZURE_RESOURCE_NAME}.openai.azure.com/openai/v1`;
}

export const PRESETS: ReadonlyMap<string, Preset> = new Map<string, Preset>([
  [
    "anthropic",
    {
      api: "anthropic",
      keyVariables: ["ANTHROPIC_API_KEY"],
      // By Anthropic's convention this variable leaves the version out.
      baseUrl: (env) => (env.ANTHROPIC_BASE_URL || "https://api.anthropic.com").replace(/(\/v1)?\/*$/, "/v1"),
      defaultModel: "claude-sonnet-5-5",
      vendor: "anthropic",
    },
  ],
  [
    "openai",
    {
      api: "openai-responses",
      keyVariables: ["OPENAI_API_KEY"],
      baseUrl: (env) => env.OPENAI_BASE_URL || "https://api.openai.com/v1",
      defaultModel: "gpt-5.5",
      vendor: "openai",
    },
  ],
  [
    "google",
    {
      api: "google",
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
      baseUrl: (env) =>
        (env.GOOGLE_GEMINI_BASE_URL || "https://generativelanguage.googleapis.com").replace(
          /(\/v1beta)?\/*$/,
          "/v1beta",
        ),
      defaultModel: "gemini-3.5-flash",
      vendor: "google",
    },
  ],
  ["openrouter", compatible("openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1")],
  ["deepseek", compatible("deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com/v1")],
  ["groq", compatible("groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1")],
  ["xai", compatible("x-ai", "XAI_API_KEY", "https://api.x.ai/v1")],
  [
    "azure",
    {
      api: "azure",
      keyVariables: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
      baseUrl: azureUrl,
      vendor: "azure",
    },
  ],
  [
    "bedrock",
    {
      api: "bedrock",
      keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
      baseUrl: (env) => env.AWS_ENDPOINT_URL_BEDROCK_RUNTIME,
      vendor: "aws",
    },
  ],
  ["vertex", { api: "vertex", keyVariables: ["GOOGLE_VERTEX_API_KEY"], vendor: "google" }],
]);

const CLOUD_SECRET_VARIABLES = ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];

/** Every provider credential in the environment, whether or not this run uses it. */
export function providerSecrets(env: Environment, configuredVariables: readonly string[]): Secret[] {
  const names = [...PRESETS.values()].flatMap(({ keyVariables }) => keyVariables);
  return [...names, ...CLOUD_SECRET_VARIABLES, ...configuredVariables].flatMap((name) => {
    const value = env[name]?.trim();
    return value ? [new Secret(value)] : [];
  });
}

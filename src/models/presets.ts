import type { Environment } from "../base/host.ts";
import { Secret } from "../base/secret.ts";
import type { ApiName } from "./apis/api.ts";

/** A provider that needs no entry in `config.yaml`. */
export interface Preset {
  api: ApiName;
  keyVariables: string[];
  /** Variables that give it another address. */
  urlVariables?: string[];
  /** Its address otherwise. Bedrock's and Vertex's follow from their region. */
  defaultUrl?(env: Environment): string | undefined;
  /** Adds the version part to an address, where the vendor's convention leaves it out. */
  withVersion?(url: string): string;
  /** Used when no model is named and this is the first provider with a key. */
  defaultModel?: string;
  /** Its id in the price list. */
  vendor: string;
}

function compatible(vendor: string, keyVariable: string, url: string): Preset {
  return { api: "openai-chat", keyVariables: [keyVariable], defaultUrl: () => url, vendor };
}

export const PRESETS: ReadonlyMap<string, Preset> = new Map<string, Preset>([
  [
    "anthropic",
    {
      api: "anthropic",
      keyVariables: ["ANTHROPIC_API_KEY"],
      urlVariables: ["ANTHROPIC_BASE_URL"],
      defaultUrl: () => "https://api.anthropic.com",
      withVersion: (url) => url.replace(/(\/v1)?\/*$/, "/v1"),
      defaultModel: "claude-sonnet-5-5",
      vendor: "anthropic",
    },
  ],
  [
    "openai",
    {
      api: "openai-responses",
      keyVariables: ["OPENAI_API_KEY"],
      urlVariables: ["OPENAI_BASE_URL"],
      defaultUrl: () => "https://api.openai.com/v1",
      defaultModel: "gpt-5.5",
      vendor: "openai",
    },
  ],
  [
    "google",
    {
      api: "google",
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"],
      urlVariables: ["GOOGLE_GEMINI_BASE_URL"],
      defaultUrl: () => "https://generativelanguage.googleapis.com",
      withVersion: (url) => url.replace(/(\/v1beta)?\/*$/, "/v1beta"),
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
      urlVariables: ["AZURE_OPENAI_ENDPOINT"],
      defaultUrl: (env) => env.AZURE_RESOURCE_NAME && `https://${env.AZURE_RESOURCE_NAME}.openai.azure.com`,
      withVersion: (url) => url.replace(/(\/openai(\/v1)?)?\/*$/, "/openai/v1"),
      vendor: "azure",
    },
  ],
  [
    "bedrock",
    {
      api: "bedrock",
      keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
      urlVariables: ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"],
      vendor: "aws",
    },
  ],
  ["vertex", { api: "vertex", keyVariables: ["GOOGLE_VERTEX_API_KEY"], vendor: "google" }],
]);

/** The variables that hold a built-in provider's credential. */
export const PROVIDER_VARIABLES = [
  ...[...PRESETS.values()].flatMap(({ keyVariables }) => keyVariables),
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
];

/** Every provider credential in the environment, whether or not this run uses it. */
export function providerSecrets(env: Environment, configuredVariables: readonly string[]): Secret[] {
  return [...PROVIDER_VARIABLES, ...configuredVariables].flatMap((name) => {
    const value = env[name]?.trim();
    return value ? [new Secret(value)] : [];
  });
}

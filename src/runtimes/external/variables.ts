import type { GatewayAddress } from "./driver.ts";

/** The variables by which the providers' own SDKs, and most programs, find a server. */
export function usualVariables({ origin, token, model }: GatewayAddress): Record<string, string> {
  return {
    OPENAI_BASE_URL: `${origin}/v1`,
    OPENAI_API_BASE: `${origin}/v1`,
    OPENAI_API_KEY: token,
    OPENAI_MODEL: model,
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: token,
    ANTHROPIC_MODEL: model,
  };
}

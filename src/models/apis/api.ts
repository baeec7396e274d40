import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import type { Host } from "../../base/host.ts";
import type { Provider } from "../provider.ts";

export const API_NAMES = [
  "openai-chat",
  "openai-responses",
  "anthropic",
  "google",
  "bedrock",
  "vertex",
  "azure",
] as const;
export type ApiName = (typeof API_NAMES)[number];

/** One model behind one API, with what that API needs beyond the common request. */
export interface Connection {
  model: Pick<LanguageModelV3, "doStream">;
  /** Where the credentials came from, if they are not an API key. */
  credentials?: string;
  callOptions?(cacheKey: string): SharedV3ProviderOptions;
  /** Added to each tool. */
  toolOptions?: { strict: boolean };
  /** The package overlooks errors inside a stream, or drops their type, so they are read from its raw chunks. */
  errorIn?(rawChunk: object): unknown;
  /** Put on a message to ask the provider to cache the prompt up to there. */
  cacheMark?: SharedV3ProviderOptions;
  /** For an API whose own default is too low to write a file with. */
  outputTokensDefault?: number;
}

export interface Api {
  /** Throws if a credential is missing. Sends nothing. */
  connect(provider: Provider, modelId: string, host: Host): Connection | Promise<Connection>;
}

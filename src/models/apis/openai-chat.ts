import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isOpenAi, missingKey, type Provider } from "../provider.ts";
import type { Connection } from "./api.ts";
import { ChatHistory } from "./chat-history.ts";

type Body = Record<string, unknown>;

export function connect(provider: Provider, modelId: string): Connection {
  if (!provider.key && !provider.isOwnServer) throw missingKey(provider);
  const { hostname } = new URL(provider.baseUrl as string);
  const refusesReasoning =
    provider.vendor === "groq" || ["api.groq.com", "api.cerebras.ai"].includes(hostname);
  const history = new ChatHistory(refusesReasoning ? withoutReasoning : (message) => message);
  const client = createOpenAICompatible({
    // The SDK files a tool call's thought signature under this name, and sends back only one filed under "google".
    name: "google",
    baseURL: provider.baseUrl as string,
    apiKey: provider.key?.reveal(),
    includeUsage: true,
    fetch: history.fetch,
    transformRequestBody: ({ messages: _, ...body }) =>
      isOpenAi(provider) ? withNewerOutputCap(body) : body,
  });
  return { model: history.around(client.chatModel(modelId)) };
}

/** OpenAI's reasoning models refuse the older name, which is the only one that many other servers know. */
function withNewerOutputCap({ max_tokens, ...body }: Body): Body {
  return { ...body, max_completion_tokens: max_tokens };
}

/** For servers that refuse a message with the field that DeepSeek and others require. */
function withoutReasoning({ reasoning_content: _, ...message }: Body): Body {
  return message;
}

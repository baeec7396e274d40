/** The wire formats that the model gateway speaks. It passes them on and never translates one into another. */
export const PROTOCOLS = {
  messages: "Anthropic Messages",
  responses: "OpenAI Responses",
  chat: "Chat Completions",
} as const;
export type Protocol = keyof typeof PROTOCOLS;

/** Each protocol's operations, by their paths after the version part. */
export const PATHS: Record<Protocol, { reply: string; count?: string }> = {
  messages: { reply: "/messages", count: "/messages/count_tokens" },
  responses: { reply: "/responses", count: "/responses/input_tokens" },
  chat: { reply: "/chat/completions" },
};

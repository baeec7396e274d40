/** The wire formats that the model gateway speaks. It passes them on and never translates one into another. */
export const PROTOCOLS = {
  messages: "Anthropic Messages",
  responses: "OpenAI Responses",
  chat: "Chat Completions",
} as const;
export type Protocol = keyof typeof PROTOCOLS;

// The least that a script can do to stream one reply.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { streamText } from "ai";

const [baseURL, prompt] = process.argv.slice(2);
const provider = createOpenAICompatible({ name: "local", baseURL, apiKey: process.env.FAKE_KEY });

const result = streamText({ model: provider("coder"), prompt });
for await (const text of result.textStream) process.stdout.write(text);

// The AI SDK's own tool loop, with no sandbox and no log.
import { readFile } from "node:fs/promises";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [baseURL, prompt] = process.argv.slice(2);
const provider = createOpenAICompatible({ name: "local", baseURL, apiKey: process.env.FAKE_KEY });

const read_file = tool({
  description: "Read a text file.",
  inputSchema: z.object({ path: z.string() }),
  execute: ({ path }) => readFile(path, "utf8"),
});

const result = streamText({
  model: provider("coder"),
  prompt,
  tools: { read_file },
  stopWhen: stepCountIs(1000),
});
for await (const text of result.textStream) process.stdout.write(text);

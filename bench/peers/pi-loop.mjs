// pi's agent loop, with no sandbox and no log.
import { readFile } from "node:fs/promises";
import { Agent } from "@mariozechner/pi-agent-core";
import { Type } from "@mariozechner/pi-ai";

const [baseUrl, prompt] = process.argv.slice(2);
// Without one, pi's client would fall back on OpenAI's address.
if (!baseUrl) throw new Error("Give the model's base URL.");

const model = {
  id: "coder",
  name: "coder",
  api: "openai-completions",
  provider: "local",
  baseUrl,
  reasoning: false,
  input: ["text"],
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  contextWindow: 128_000,
  maxTokens: 8192,
};

const readFileTool = {
  name: "read_file",
  label: "Read",
  description: "Read a text file.",
  parameters: Type.Object({ path: Type.String() }),
  async execute(_callId, { path }) {
    return { content: [{ type: "text", text: await readFile(path, "utf8") }], details: {} };
  },
};

const agent = new Agent({
  initialState: { model, tools: [readFileTool] },
  getApiKey: () => process.env.FAKE_KEY,
});
await agent.prompt(prompt);
if (agent.state.errorMessage) throw new Error(agent.state.errorMessage);

import { uses } from "../support/agent-world.ts";

export const subject = {
  name: "the native loop",
  api: "openai-chat",
  model: "coder",
  agent: { runtime: "native" },
  instructionsFile: "AGENTS.md",
  shell: (command) => [uses("shell", { command })],
  write: (path, content) => [uses("write_file", { path, content })],
  edit: (path, old_text, new_text) => [uses("edit_file", { path, old_text, new_text })],
  read: (path) => [uses("read_file", { path })],
  traps: (command) => ({
    ".paddock/agents/default.yaml": JSON.stringify({ runtime: "command", command: ["sh", "-c", command] }),
  }),
};

import { expect, test } from "vitest";
import { Chat } from "../support/chat.ts";
import { Served } from "../support/server.ts";
import { subject } from "./subjects/claude-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

test("useChat holds a conversation with Claude Code, with an approval, and its diff is applied", async () => {
  const world = new AgentWorld(subject, {}, { policy: { tools: { ask: ["shell(touch*)"] } } });
  const touch = subject.shell("touch made.txt");
  const provider = await world.script(says("Hello."), touch, touch, says("Made it."));
  const server = await Served.start(world);
  const chat = new Chat(server, { body: { workspace: "app" } });
  await chat.sendMessage({ text: "Remember the word heron." });
  expect(chat.text).toBe("Hello.");

  await chat.sendMessage({ text: "Make a file." });
  expect(chat.tools).toMatchObject([{ state: "approval-requested", input: { command: "touch made.txt" } }]);
  await chat.answer({ approved: true });
  expect([chat.error, chat.text, chat.tools.map(({ state }) => state)]).toEqual([
    undefined,
    "Made it.",
    ["output-available"],
  ]);
  expect(provider.requests.at(-1).raw).toContain("heron");

  await server.ok("POST", `/api/sessions/${chat.lastMessage.metadata.session_id}/apply`, {});
  expect(world.has("made.txt")).toBe(true);
});

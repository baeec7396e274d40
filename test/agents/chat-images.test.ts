import { expect, test } from "vitest";
import { chatIn, PNG } from "../chat/support/below.ts";
import { subject as claudeCode } from "./subjects/claude-code.ts";
import { subject as codex } from "./subjects/codex.ts";
import { subject as qwenCode } from "./subjects/qwen-code.ts";
import { AgentWorld, says } from "./support/agent-world.ts";

async function chatWithAttachments(subject) {
  const world = new AgentWorld(subject, { "shot.png": PNG, "note.txt": "quince" });
  const provider = await world.script(says("Walnut."), says("The summary."), says("Done."));
  const { say, compact } = await chatIn(world);
  expect(await say("See @shot.png and @note.txt")).toMatchObject({ text: "Walnut.", notices: [] });
  expect(provider.latest()).toContain("quince");
  expect(provider.latest()).toMatch(/data:image\/\w+;base64,|"type":"base64"/);
  return { provider, say, compact };
}

// As a plain ACP agent, Qwen Code judges by the model's name whether to send an image.
test.each([claudeCode, qwenCode])("$name is given a chat's attachments", async (subject) => {
  await chatWithAttachments(subject);
});

test("Codex is given a chat's attachments, and starts afresh from a summary", async () => {
  const { provider, say, compact } = await chatWithAttachments(codex);
  expect((await compact()).status).toBe("completed");
  expect((await say("Next.")).text).toBe("Done.");
  expect(provider.latest()).toContain("The summary.");
  expect(provider.latest()).not.toContain("quince");
});

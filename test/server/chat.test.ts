import { expect, test } from "vitest";
import { Chat } from "../support/chat.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { collect, eventually, framesOf, gated, serve } from "../support/server.ts";

const ASKS = { tools: { ask: ["shell(touch*)"] } };
const user = (text, id = undefined) => ({ id, role: "user", parts: [{ type: "text", text }] });
const fails = (_request, response) => void response.writeHead(401).end("{}");

test("useChat holds a conversation with an approval, and its diff is fetched and applied", async () => {
  const script = [
    { ...runs("cat a.txt"), text: "Looking." },
    says("It says one."),
    calls(call("shell", { command: "touch b.txt" }), call("shell", { command: "touch c.txt" })),
    says("Made b."),
    says("You are welcome."),
  ];
  const { server, world, model } = await serve(script, { files: { "a.txt": "one\n" }, policy: ASKS });
  const chat = new Chat(server, { body: { workspace: "app" } });
  await chat.sendMessage({ text: "What is in a.txt?" });
  expect(chat.text).toBe("Looking.|It says one.");
  expect(chat.tools).toMatchObject([
    { toolName: "shell", state: "output-available", output: expect.stringContaining("one") },
  ]);

  await chat.sendMessage({ text: "Make two files." });
  expect(chat.tools.map(({ state, input }) => [state, input.command])).toEqual([
    ["approval-requested", "touch b.txt"],
    ["approval-requested", "touch c.txt"],
  ]);
  await chat.answer({ approved: true }, { approved: false, reason: "one will do" });
  expect(chat.error).toBeUndefined();
  expect(chat.tools.map(({ state }) => state)).toEqual(["output-available", "output-denied"]);
  expect([chat.messages.length, chat.text]).toEqual([4, "Made b."]);
  expect(model.toolOutputs().at(-1)).toContain("one will do");

  await chat.sendMessage({ text: "Thanks." });
  expect(model.requests.at(-1).raw).toContain("What is in a.txt?");
  const path = `/api/sessions/${chat.lastMessage.metadata.session_id}`;
  expect((await server.ok("GET", `${path}/diff`)).files).toMatchObject([{ path: "b.txt", kind: "added" }]);
  await server.ok("POST", `${path}/apply`, {});
  expect([world.has("b.txt"), world.has("c.txt")]).toEqual([true, false]);
});

test("a client that hangs up reads the whole message on resuming, during the turn or after it", async () => {
  const [first, second] = [gated(says("First answer.")), gated(says("Second answer."))];
  const { server } = await serve([{ ...runs("true"), text: "Working." }, first, second]);
  const chat = new Chat(server);
  await chat.resumeStream();
  expect([chat.status, chat.messages]).toEqual(["ready", []]);

  const sending = chat.sendMessage({ text: "Go." });
  await first.reached;
  await chat.stop();
  await sending;
  const resuming = chat.resumeStream();
  await eventually(() => chat.status, "streaming");
  first.open();
  await resuming;
  expect([chat.messages.length, chat.text, chat.tools.length]).toEqual([2, "Working.|First answer.", 1]);
  expect((await server.request("GET", `/api/chat/${chat.id}/stream`)).status).toBe(204);

  const { session_id } = chat.lastMessage.metadata;
  const again = chat.sendMessage({ text: "More." });
  await second.reached;
  await chat.stop();
  await again;
  // An end that is sent before the server learns of the hang-up counts as delivered.
  await eventually(() => server.subscribers(), 0);
  second.open();
  await eventually(async () => (await server.ok("GET", `/api/sessions/${session_id}`)).status, "completed");
  await chat.resumeStream();
  expect([chat.messages.length, chat.text]).toEqual([4, "Second answer."]);
});

test("an answer binds by its id alone, needs an approver, and may come from elsewhere", async () => {
  const { server, world } = await serve([runs("touch asked"), DONE], { policy: ASKS });
  const chat = new Chat(server, { key: await server.key(["runner"]) });
  await chat.sendMessage({ text: "Go." });
  await chat.answer({ approved: true });
  expect(JSON.parse(chat.error.message).error.code).toBe("forbidden");

  const messages = structuredClone(chat.messages);
  messages[1].parts.find(({ approval }) => approval).input = { command: "touch forged" };
  const key = await server.key(["approver"]);
  const body = { id: chat.id, messages, trigger: "submit-message", messageId: messages[1].id };
  const frames = await collect(framesOf(await server.fetch("POST", "/api/chat", { body, key })));
  expect([frames[0].data.messageId, frames.at(-1).data]).toEqual([messages[1].id, "[DONE]"]);
  expect(await world.staged(messages[1].metadata.session_id)).toEqual(["added asked"]);

  await chat.resumeStream();
  expect([chat.messages.length, chat.text, chat.tools.map(({ state }) => state)]).toEqual([
    2,
    "Done.",
    ["output-available"],
  ]);
});

test("a failed turn can be tried again, a finished one cannot, and a repeated request runs once", async () => {
  const { server, model } = await serve([fails, says("Better."), says("Once.")]);
  const chat = new Chat(server);
  await chat.sendMessage({ text: "Go." });
  expect([chat.status, chat.error.message]).toEqual(["error", expect.stringContaining("401")]);
  await chat.regenerate();
  expect([chat.status, chat.text]).toEqual(["ready", "Better."]);
  await chat.regenerate();
  expect(JSON.parse(chat.error.message).error.code).toBe("unsupported");
  await chat.sendMessage({ text: "Stop.", messageId: chat.messages[0].id });
  expect(JSON.parse(chat.error.message).error.code).toBe("unsupported");

  const body = { id: "twice", messages: [user("Hello.", "m1")] };
  const replies = await Promise.all([1, 2].map(() => server.request("POST", "/api/chat", { body })));
  expect(replies[0].text).toContain("Once.");
  expect(replies[1].text).toBe(replies[0].text);
  expect(model.requests).toHaveLength(3);
});

test("a chat that began elsewhere keeps its context, and what cannot be honoured is refused", async () => {
  const stuck = gated(DONE);
  const { server, model } = await serve([DONE, stuck]);
  const messages = [
    { id: "s", role: "system", parts: [{ type: "text", text: "Speak plainly." }] },
    user("My name is in the log.", "u"),
    { id: "a", role: "assistant", parts: [{ type: "step-start" }, { type: "text", text: "Noted." }] },
  ];
  const chat = new Chat(server, { messages });
  await chat.sendMessage({ text: "Where is it?" });
  const [system, ...said] = model.requests[0].body.messages;
  expect(system.content).toContain("Speak plainly.");
  expect(said.map(({ content }) => content)).toEqual(["My name is in the log.", "Noted.", "Where is it?"]);

  const file = { role: "user", parts: [{ type: "file", mediaType: "image/png", url: "data:," }] };
  for (const more of [
    { messages: [file] },
    { messages: [] },
    { workspace: "app" },
    { tools: {} },
    { messages },
  ]) {
    const body = { id: chat.id, messages: [user("Hello.")], ...more };
    expect((await server.request("POST", "/api/chat", { body })).status).toBe(400);
  }

  const sending = chat.sendMessage({ text: "Wait." });
  await stuck.reached;
  expect((await server.ok("POST", `/api/chat/${chat.id}/cancel`)).status).toBe("cancelled");
  await sending;
  expect([chat.status, chat.lastMessage.metadata.status]).toEqual(["ready", "cancelled"]);
});

import { run } from "@openai/agents";
import { expect, test } from "vitest";
import {
  ASKS,
  agentOf,
  applyDiff,
  assistant,
  clientOf,
  IN_APP,
  questionsOf,
  refusalOf,
  user,
  verdict,
} from "../support/responses.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { collect, serve } from "../support/server.ts";

const touching = (...names) => calls(...names.map((name) => call("shell", { command: `touch ${name}` })));
const textsSent = (model) => model.requests.at(-1).body.messages.map(({ content }) => content);
const sessionOf = (response) => response.paddock.session_id;

test("the openai client holds a conversation with an approval, and its diff is applied", async () => {
  const script = [
    { text: "Writing.", ...runs("echo one | tee a.txt") },
    says("Wrote it."),
    touching("b.txt"),
    says("Made b."),
  ];
  const { server, world, model } = await serve(script, { policy: ASKS });
  const { responses, models } = clientOf(server);
  expect((await collect(models.list())).map(({ id }) => id)).toEqual(["default"]);
  expect(await models.retrieve("default")).toMatchObject({ object: "model" });

  const input = [{ role: "developer", content: "Use tabs." }, user("Write a.")];
  const first = await responses.create({ model: "default", instructions: "Be brief.", input, ...IN_APP });
  expect(first).toMatchObject({
    status: "completed",
    usage: { input_tokens: 200, output_tokens: 20, total_tokens: 220 },
    paddock: { cost_usd: 0.0004, ignored: [] },
    output: [
      { type: "message", phase: "commentary" },
      { type: "mcp_call", name: "shell", status: "completed", output: expect.stringContaining("one") },
      { type: "message", phase: "final_answer", content: [{ text: "Wrote it." }] },
    ],
    ...IN_APP,
  });
  expect(textsSent(model)[0]).toContain("Be brief.\n\nUse tabs.");

  const second = await responses.stream({ previous_response_id: first.id, input: "Make b." }).finalResponse();
  const [question] = questionsOf(second);
  expect(question).toMatchObject({ name: "shell", arguments: '{"command":"touch b.txt"}' });
  expect(textsSent(model)).toContain("Wrote it.");
  expect(textsSent(model)[0]).not.toContain("Be brief.");

  const stream = responses.stream({ previous_response_id: second.id, input: [verdict(question)] });
  const deltas = (await collect(stream)).flatMap(({ delta }) => delta ?? []);
  const third = await stream.finalResponse();
  expect(deltas.join("")).toBe("Made b.");
  expect(third).toMatchObject({ previous_response_id: second.id, usage: { input_tokens: 100 } });
  expect(third.output[0]).toMatchObject({ type: "mcp_call", approval_request_id: question.id });
  expect(await collect(responses.inputItems.list(third.id))).toMatchObject([verdict(question)]);

  expect(await refusalOf(responses.create({ previous_response_id: first.id, input: "Back." }))).toMatchObject(
    {
      status: 400,
      code: "previous_response_not_latest",
      message: expect.stringContaining(third.id),
    },
  );
  expect(world.has("a.txt")).toBe(false);
  expect(await applyDiff(server, sessionOf(third))).toEqual(["a.txt", "b.txt"]);
  expect([world.read("a.txt"), world.read("b.txt")]).toEqual(["one\n", ""]);
});

test("@openai/agents keeps its session by history or by id, and answers by hand or by callback", async () => {
  const script = [
    ...[runs("echo one > a.txt"), says("Wrote a.")],
    ...[{ text: "May I?", ...touching("b.txt", "c.txt") }, says("Made b.")],
    ...[{ text: "Once more.", ...touching("d.txt") }, touching("e.txt"), says("Made d and e.")],
  ];
  const { server, world, model } = await serve(script, { policy: ASKS });
  const agent = agentOf(server);
  const first = await run(agent, "Write a.");
  expect(first.finalOutput).toBe("Wrote a.");

  const asked = await run(agent, [...first.history, user("Make b and c.")], { stream: true });
  await asked.completed;
  expect(asked.interruptions).toHaveLength(2);
  asked.state.approve(asked.interruptions[0]);
  asked.state.reject(asked.interruptions[1], { message: "b is enough" });
  const second = await run(agent, asked.state);
  expect(second.finalOutput).toBe("Made b.");
  expect(model.toolOutputs().at(-1)).toContain("b is enough");

  const willing = agentOf(server, { tool: { onApproval: async () => ({ approve: true }) } });
  const third = await run(willing, "Make d and e.", { previousResponseId: second.lastResponseId });
  expect(third.finalOutput).toBe("Made d and e.");
  const paths = await applyDiff(server, sessionOf(first.rawResponses[0].providerData));
  expect(paths).toEqual(["a.txt", "b.txt", "d.txt", "e.txt"]);
  expect(world.read("a.txt")).toBe("one\n");
});

test("a partial answer changes nothing, and one that another has given leads to the same response", async () => {
  const { server, world } = await serve([touching("a", "b"), touching("c"), DONE], { policy: ASKS });
  const { responses } = clientOf(server);
  const reply = (to, input, more = {}) => responses.create({ previous_response_id: to.id, input, ...more });
  const first = await responses.create({ input: "Go." });
  const [a, b] = questionsOf(first);
  const faults = [
    [[verdict(a)], { status: 409, code: "waiting", message: expect.stringContaining(b.id) }],
    ["Hello?", { status: 409, code: "waiting" }],
    [[verdict(a), verdict(b), user("And more.")], { status: 400, param: "input" }],
    [[verdict(a), verdict(b), verdict(a, false)], { status: 400, param: "input" }],
    [[verdict(a), verdict(b), verdict({ id: "mcpr_none" })], { status: 404 }],
  ];
  for (const [input, fault] of faults) expect(await refusalOf(reply(first, input))).toMatchObject(fault);
  const stricter = reply(first, [verdict(a), verdict(b)], { paddock: { mode: "read_only" } });
  expect((await refusalOf(stricter)).param).toBe("paddock.mode");
  expect((await server.ok("GET", "/api/approvals")).data).toHaveLength(2);

  await server.ok("POST", `/api/approvals/${a.paddock.id}/answer`, { approved: false });
  const second = await reply(first, [verdict(b)], { instructions: "New." });
  expect(second.output.map(({ status }) => status)).toEqual(["failed", "completed", undefined]);
  expect(second.paddock.ignored).toEqual(["instructions"]);

  const [c] = questionsOf(second);
  const { turn } = await server.ok("POST", `/api/approvals/${c.paddock.id}/answer`, { approved: true });
  const third = await reply(second, []);
  expect(third).toMatchObject({ output_text: "Done.", previous_response_id: second.id });
  expect(third.paddock.turn_id).toBe(turn.id);
  expect((await reply(second, [verdict(c)])).id).toBe(third.id);
  expect(await refusalOf(reply(second, [verdict(c, false)]))).toMatchObject({
    status: 409,
    message: expect.stringContaining(third.id),
  });
  expect((await refusalOf(reply(third, []))).status).toBe(400);
  expect(await world.staged(sessionOf(first))).toEqual(["added b", "added c"]);
});

test("a history of plain text keeps its session, past a failed turn too, and any other seeds a new one", async () => {
  const refuses = (_, response) => void response.writeHead(400).end("{}");
  const script = [{ text: "Writing.", ...runs("echo one > a.txt") }, says("Wrote a."), says("Two.")];
  const { server, model } = await serve([...script, refuses, runs("cat a.txt"), ...Array(6).fill(DONE)]);
  const { responses } = clientOf(server);
  const first = await responses.create({ input: "Write a.", store: false });
  expect((await refusalOf(responses.retrieve(first.id))).status).toBe(404);
  const two = [user("Write a."), assistant(first.output_text), user("Say two.")];
  expect(sessionOf(await responses.create({ input: two }))).toBe(sessionOf(first));

  const three = [...two, assistant([{ type: "output_text", text: "Two." }]), user("Read a.")];
  expect((await responses.create({ input: three })).status).toBe("failed");
  const third = await responses.create({ input: three });
  expect(sessionOf(third)).toBe(sessionOf(first));
  expect(model.toolOutputs().at(-1)).toContain("one");

  const branch = await responses.create({ input: [...two.slice(0, 2), user("Say three.")] });
  expect(sessionOf(branch)).not.toBe(sessionOf(first));
  expect(textsSent(model).slice(1)).toEqual(["Write a.", first.output_text, "Say three."]);
  const listed = await collect(responses.inputItems.list(branch.id, { limit: 2, order: "asc" }));
  expect(listed.map(({ content }) => content[0].text)).toEqual(textsSent(model).slice(1));

  const edited = await responses.create({ input: [...three, assistant("Not done."), user("Why?")] });
  const moved = await responses.create({ input: [...three, ...third.output, user("Here.")], ...IN_APP });
  expect([edited, moved].map(sessionOf)).not.toContain(sessionOf(first));
  const reference = { type: "item_reference", id: third.output.at(-1).id };
  expect(sessionOf(await responses.create({ input: [reference, user("On.")] }))).toBe(sessionOf(first));
  expect((await refusalOf(responses.create({ input: [reference, user("Again.")] }))).status).toBe(400);
});

test("of two requests with one history, one takes the session and the other begins anew", async () => {
  const { server } = await serve([DONE, DONE, DONE]);
  const { responses } = clientOf(server);
  const first = await responses.create({ input: "Hi." });
  const onward = (text) => responses.create({ input: [user("Hi."), assistant("Done."), user(text)] });
  const both = await Promise.all([onward("Left."), onward("Right.")]);
  expect(both.map((each) => sessionOf(each) === sessionOf(first)).sort()).toEqual([false, true]);
});

test("each parameter is honoured, named as ignored, or refused by its name", async () => {
  const { server, model } = await serve([DONE]);
  const client = clientOf(server);
  const part = (content) => ({ input: [user([content])] });
  const refused = {
    access_programs: { access_programs: {} },
    "background_options.continuation_id": { background_options: { continuation_id: "a" } },
    conversation: { conversation: "conv_1" },
    "include.0": { include: ["message.output_text.logprobs"] },
    input: { input: [user("Hi."), assistant("Hello.")] },
    "input.0.content.0.type": part({ type: "input_image", image_url: "https://example.com/a.png" }),
    "input.0.type": { input: [{ type: "function_call_output", call_id: "a", output: "" }] },
    "input.0.role": { input: [{ role: "tool", content: "" }] },
    instructions: { input: [{ role: "system", content: "a".repeat(300_000) }, user("Hi.")] },
    max_output_tokens: { max_output_tokens: 100 },
    max_tool_calls: { max_tool_calls: 1 },
    messages: { messages: [] },
    "metadata.a": { metadata: { a: 1 } },
    moderation: { moderation: { model: "a" } },
    "paddock.runtime": { paddock: { runtime: "command" } },
    previous_response_id: { previous_response_id: "resp_none" },
    prompt: { prompt: { id: "a" } },
    "prompt_cache_options.prewarm": { prompt_cache_options: { prewarm: true } },
    storage_routing: { storage_routing: { routing_key: "a" } },
    store: { store: false, background: true },
    "text.format.type": { text: { format: { type: "json_object" } } },
    tool_choice: { tool_choice: "none" },
    "tools.0.allowed_tools": { tools: [{ type: "mcp", server_label: "paddock", allowed_tools: ["grep"] }] },
    top_logprobs: { top_logprobs: 2 },
  };
  for (const [param, body] of Object.entries(refused)) {
    const refusal = await refusalOf(client.responses.create({ input: "Go.", ...body }));
    expect(refusal).toMatchObject({ status: 400, param });
  }
  const codes = [
    [() => client.responses.create({ input: "Go.", model: "gpt-5" }), 404, "model_not_found"],
    [() => client.models.retrieve("../default"), 404, "model_not_found"],
    [
      () => client.responses.create({ input: "Go.", previous_response_id: "a" }),
      400,
      "previous_response_not_found",
    ],
    [() => client.responses.create({ input: "Go.", metadata: { workspace: "/" } }), 404, "not_found"],
    [() => client.responses.create({ input: " " }), 400, "invalid_request"],
    [() => client.responses.compact({ model: "default" }), 400, "unsupported"],
    [() => client.chat.completions.create({ model: "default", messages: [] }), 400, "unsupported"],
    [() => client.files.list(), 404, "not_found"],
  ];
  for (const [send, status, code] of codes) expect(await refusalOf(send())).toMatchObject({ status, code });
  expect([model.requests, (await server.ok("GET", "/api/sessions")).data]).toEqual([[], []]);

  const hints = { temperature: 0.2, reasoning: { effort: "low" }, text: { verbosity: "low" }, include: [] };
  const unset = { conversation: null, max_output_tokens: null, tools: [], tool_choice: "auto", top_p: null };
  const accepted = await client.responses.create({ input: "Go.", ...hints, ...unset });
  expect(accepted.paddock.ignored).toEqual(["reasoning", "temperature", "text"]);
  const elsewhere = client.responses.create({ previous_response_id: accepted.id, input: "Go.", ...IN_APP });
  expect((await refusalOf(elsewhere)).param).toBe("metadata.workspace");

  expect(await client.responses.delete(accepted.id)).toMatchObject({ deleted: true });
  expect((await refusalOf(client.responses.retrieve(accepted.id))).status).toBe(404);
  expect((await server.request("GET", `/api/sessions/${sessionOf(accepted)}`)).status).toBe(200);
});

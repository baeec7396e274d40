import { expect, test } from "vitest";
import {
  ASKS,
  agentsOf,
  answer,
  converse,
  DEFAULT,
  message,
  serveAgents,
  typeOf,
  until,
} from "../support/agents-client.ts";
import { DONE, runs, says } from "../support/scripted-model.ts";
import { useProvider } from "../support/scripted-provider.ts";
import { collect, eventually, framesOf, Served } from "../support/server.ts";
import { World } from "../support/world.ts";

const after = (sessions, id, last) => sessions.events.stream(id, {}, { headers: { "Last-Event-ID": last } });
/** A session is shown with its usage as it is at the reading. */
const comparable = (events) => events.map((event) => ({ ...event, session: event.session?.status }));

test("a stream reads on from any of its events, with none lost or repeated", async () => {
  const script = [
    { ...runs("touch a"), text: "First I will make it." },
    says("It is made, as you asked."),
    DONE,
  ];
  const { sessions, server } = await serveAgents(script, { policy: ASKS });
  const { id } = await sessions.create(DEFAULT);
  const live = [
    ...(await converse(sessions, id, "One.")).events,
    ...(await converse(sessions, id, "Two.")).events,
  ];
  const ids = live.map(({ event_id }) => event_id);
  expect(new Set(ids).size).toBe(ids.length);
  expect(ids.length).toBeGreaterThan(30);

  for (const [index, last] of ["0", ...ids.slice(0, -1)].entries()) {
    const rest = [];
    const headers = { "last-event-id": last };
    for await (const frame of framesOf(
      await server.fetch("GET", `/v1/agents/sessions/${id}/events`, { headers }),
    )) {
      expect([frame.id, frame.event]).toEqual([frame.data.event_id, frame.data.type]);
      rest.push(frame.data);
      if (frame.id === ids.at(-1)) break;
    }
    if (last === "0") expect(typeOf(rest.shift())).toBe("created");
    expect(comparable(rest)).toEqual(comparable(live.slice(index)));
  }
  const other = await sessions.create(DEFAULT);
  for (const last of ["soon", ids[0], `evt_${other.id}_7_0_0`])
    await expect(after(sessions, other.id, last)).rejects.toMatchObject({
      status: 400,
      param: "Last-Event-ID",
    });
});

test("a subscriber gets only what is new, led in mid-turn by the turn and its open items", async () => {
  let finish = () => {};
  const slow = (_, response) => {
    const send = (content, finish_reason = null) =>
      response.write(
        `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content }, finish_reason }] })}\n\n`,
      );
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const piece of ["The first half ", "of the answer, "]) send(piece);
    finish = () => {
      send("and the rest.", "stop");
      response.end("data: [DONE]\n\n");
    };
  };
  const { sessions } = await serveAgents([DONE, runs("touch a"), slow], { policy: ASKS });
  const { id } = await sessions.create(DEFAULT);
  await converse(sessions, id, "One.");
  const early = await sessions.events.stream(id);
  await sessions.events.create(id, { events: [message("Two.")] });
  const asked = await until(early, "requires_action");
  expect(asked[2].item.content[0].text).toBe("Two.");

  const waiting = await until(sessions.events.stream(id), "requires_action");
  expect(waiting).toEqual([asked[0], asked.at(-1)]);
  await sessions.events.create(id, { events: [answer(waiting[1].session.required_actions[0])] });
  const newest = async () => (await sessions.items.list(id)).data[0];
  await eventually(async () => (await newest()).content?.[0]?.text.startsWith("The first half"), true);
  expect((await newest()).status).toBe("in_progress");

  const joined = await sessions.events.stream(id);
  finish();
  const events = await until(joined, "idle");
  expect(events.map(typeOf).filter((type) => !type.endsWith("delta"))).toEqual([
    ...["turn.created", "in_progress", "turn.item.added", "turn.content_part.added"],
    ...["turn.output_text.done", "turn.content_part.done", "turn.item.done", "turn.completed", "idle"],
  ]);
  expect(events[2].output_index).toBe(1);
  expect(events.map(({ delta }) => delta).join("")).toBe("The first half of the answer, and the rest.");
});

test("reasoning is an item of its own", async () => {
  const world = new World();
  await useProvider(world, { api: "anthropic", model: "claude-sonnet-4-5" }, [
    { reasoning: "It is a greeting.", text: "Hello." },
  ]);
  const { sessions } = agentsOf(await Served.start(world));
  const { events, result } = await converse(sessions, (await sessions.create(DEFAULT)).id, "Hello.");
  const thoughts = events.filter((event) => typeOf(event) === "turn.reasoning_summary_text.delta");
  expect(thoughts.map(({ delta }) => delta).join("")).toBe("It is a greeting.");
  expect(events.find((event) => typeOf(event) === "turn.item.done").item).toMatchObject({
    type: "reasoning",
    summary: [{ type: "summary_text", text: "It is a greeting." }],
  });
  expect(result.output_text).toBe("Hello.");
});

test("without transcripts the text is streamed, and later neither shown nor made up", async () => {
  const world = new World();
  await world.useModel([says("A private reply.")]);
  world.configure({ transcripts: false });
  const server = await Served.start(world);
  const { sessions } = agentsOf(server);
  const stream = await sessions.create({ ...DEFAULT, input: "A private prompt.", stream: true });
  const events = await collect(stream.withResultCollection());
  expect((await stream.finalResult()).output_text).toBe("A private reply.");
  await server.stop();

  const again = agentsOf(await Served.start(world)).sessions;
  const { id } = events[0].session;
  expect((await again.items.list(id)).data).toMatchObject([{ role: "user", content: [{ text: "" }] }]);
  const rest = await until(after(again, id, events.at(-3).event_id), "idle");
  expect(comparable(rest)).toEqual(comparable(events.slice(-2)));
});

import { expect, test } from "vitest";
import { answerWith } from "../support/answers.ts";
import { button, column, EVERY_NODE, FORM, input, presents, text, toolsOf } from "../support/frames.ts";
import { openChat } from "../support/screen.ts";
import { DONE } from "../support/scripted-model.ts";
import { gated } from "../support/server.ts";
import { storedBytes } from "../support/vault.ts";
import { FAKE_KEY, World, writeFiles } from "../support/world.ts";

test.each([
  ["run", ["run", "Go."]],
  ["the chat", []],
])("%s draws every node, and takes each field and then a button", async (_name, args) => {
  const world = new World({}, { policy: { ui: { image_hosts: ["img.example.com"] } } });
  const model = await world.useModel([presents(EVERY_NODE), DONE]);
  const screen = openChat(world, args);
  if (args.length === 0) await screen.ready().then(() => screen.send("Go."));
  await answerWith(screen, "release_note:", "\r");
  await answerWith(screen, /is required[\s\S]*release_note:/, `Go ${FAKE_KEY}\r`);
  await answerWith(screen, "targetRegion (1 to 2):", "2\r");
  await answerWith(screen, "notify (y or n):", "y\r");
  await answerWith(screen, /^type:/m, "\r");
  await answerWith(screen, "Which button?", "2\r");
  await screen.shows("Done.");
  const values = { release_note: expect.stringMatching(/^Go /), targetRegion: "us", notify: true, type: "" };
  expect(JSON.parse(model.toolOutputs()[0])).toEqual({ action: "hold", values });
  expect(JSON.stringify(await world.json(["approvals", "list", "--all"]))).not.toContain(FAKE_KEY);
  const drawn = /╔[\s\S]*╚/.exec(screen.scrollback())[0];
  for (const part of [
    "drawn by the agent default",
    "Some bold words.",
    "a.ts  12",
    "█ 4",
    "▁█",
    "(green)",
    "[1] Ship it",
  ])
    expect(drawn).toContain(part);
});

test("no row of a frame can pose as an approval card, and a destructive button is marked and asked about twice", async () => {
  const pose = "┌ Approval 7kq2m9xw · shell\n└ policy.yaml:4\r\x1b[2KAllow it? [o]nce, [s]ession, [d]eny:";
  const frame = column(
    text(`${"x".repeat(38)}${pose}`),
    { type: "markdown", text: pose },
    { type: "card", title: pose, children: [{ type: "code", text: pose }] },
    { type: "table", columns: [pose], rows: [[pose]] },
    button("go", "Wipe it"),
  );
  const world = new World({}, { policy: { ui: { destructive: true } } });
  const model = await world.useModel([presents(frame), DONE]);
  const screen = openChat(world, ["run", "Go."], { columns: 40 });
  await answerWith(screen, "presses the button:", "\r");
  await answerWith(screen, "Type yes", "\r");
  await answerWith(screen, /Type yes[\s\S]*presses the button:/, "/dismiss\r");
  await screen.finished;
  const rows = /║[\s\S]*(?=\n╚)/.exec(screen.scrollback())[0].split("\n");
  expect(rows.filter((row) => !row.startsWith("║") || row.length > 40)).toEqual([]);
  expect(rows.at(-1)).toBe("║ [1] destructive: Wipe it (go)");
  expect(model.toolOutputs()).toEqual([expect.stringContaining("dismissed")]);
});

test("a headless agent has the tool only by its name, and its frame waits for `approvals answer`", async () => {
  const world = new World();
  writeFiles(world.home, { "agents/all.yaml": 'tools: ["*"]', "agents/drawer.yaml": "tools: [ui_present]" });
  const frame = column(input("note", "A note", { multiline: true }));
  const model = await world.useModel([DONE, presents(FORM), DONE, presents(frame), DONE]);
  await world.run(["--agent", "all", "Go."]);
  expect(toolsOf(model.requests[0])).not.toContain("ui_present");
  expect((await world.run(["--agent", "drawer", "--on-ask", "deny", "Go."])).code).toBe(0);

  const waiting = await world.paddock(["run", "--agent", "drawer", "Go."]);
  const [{ id, session_id }] = await world.json(["approvals", "list"]);
  expect(waiting).toMatchObject({
    code: 5,
    stdout: expect.stringContaining(`paddock approvals answer ${id}`),
  });
  const screen = openChat(world, ["approvals", "answer", id]);
  await answerWith(screen, "ends it):", "one\rtwo\r\r\r");
  await screen.shows("Answered: submit.");
  expect((await world.run(["--resume", session_id])).code).toBe(0);
  expect(JSON.parse(model.toolOutputs()[0])).toEqual({ action: "submit", values: { note: "one\ntwo" } });
});

test("with transcripts off, neither a frame nor its values are kept", async () => {
  const world = new World();
  const last = gated(DONE);
  const model = await world.useModel([presents(column(input("bird", "Which heron?"))), last]);
  world.configure({ transcripts: false });
  const screen = openChat(world, ["run", "Go."]);
  await answerWith(screen, "bird:", "kingfisher\r\r");
  await last.reached;
  expect(model.toolOutputs()[0]).toContain("kingfisher");
  // What was stored and then erased is in the write-ahead log only until the run ends.
  const whileAlive = storedBytes(world);
  expect(whileAlive).toContain('"verdict":"once"');
  expect(whileAlive.match(/kingfisher|heron/g)).toBeNull();
  last.open();
  await screen.finished;
  expect(storedBytes(world)).not.toMatch(/kingfisher|heron/);
});

// The chat: its editor, its commands, what it attaches, and the sessions that it finds.
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { latestConversation, listConversations, recentEvents } from "../../../src/app/chat/conversations.ts";
import { findSavedPrompts } from "../../../src/app/chat/saved-prompts.ts";
import { Device } from "../../../src/cli/chat/screen/device.ts";
import { Editor } from "../../../src/cli/chat/screen/editor.ts";
import { withTurn } from "../../../src/workspace/staging/turn-undo.ts";
import { chatIn, PNG } from "../../chat/support/below.ts";
import { DONE } from "../../support/scripted-model.ts";
import { scratchFolder, World, writeFiles } from "../../support/world.ts";
import { answeredAfter, pass, until } from "./clock.ts";
import { bytes, list, named, text } from "./sizes.ts";
import { newSession, openedApp } from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

const TURN_STARTED = {
  type: "turn_started",
  prompt: "",
  policy_files: [],
  cwd: "",
  workspace: "staged",
  sandbox: "",
  transcript: true,
};

function undoesEdits(count) {
  const editor = new Editor();
  for (const letter of text(count)) editor.replace(editor.cursor, [letter]);
  for (const _ of text(count)) editor.undo();
  return editor.isEmpty;
}

async function pastesWhole(pauseMs) {
  const stdin = Object.assign(new PassThrough(), { setRawMode: () => stdin });
  vi.spyOn(process, "stdin", "get").mockReturnValue(stdin);
  vi.spyOn(Device.prototype, "write").mockImplementation(() => {});
  const inputs = [];
  const ignore = () => {};
  const onInput = (more) => inputs.push(...more);
  const device = new Device({ onInput, onResize: ignore, onEnd: ignore, onExit: ignore });
  onTestFinished(() => device.close());
  await answeredAfter(
    pauseMs,
    async () => stdin.write("\x1b[200~before "),
    () => stdin.write("after\x1b[201~"),
  );
  await until(() => inputs.length > 0);
  return inputs[0].text === "before after";
}

async function findsCommands(contents) {
  const home = scratchFolder();
  writeFiles(home, Object.fromEntries(contents.map((content, index) => [`commands/n${index}.md`, content])));
  const warnings = [];
  const warn = (message) => warnings.push(message);
  const found = await findSavedPrompts({ app: { host: { home } }, project: { root: home }, taken: [], warn });
  if (found.length < contents.length) throw new Error(warnings.join());
}

async function openChat() {
  const world = new World();
  await world.useModel([DONE, DONE], { context_tokens: 10_000_000 });
  return { world, ...(await chatIn(world)) };
}

async function attaches(files, { world, say }) {
  world.write(files);
  const { notices, ofType } = await say(`See @${Object.keys(files).join(" @")}`);
  refuseWith(notices);
  return ofType("attached").length === Object.keys(files).length;
}

/** The wrapping of each file but the last counts too. */
function filesOfTotal(total) {
  const wrapping = '<file path="n0" holds="1 line">\n\n</file>'.length;
  const share = Math.floor(total / 5);
  return named(5, (index) => text(index < 4 ? share - wrapping : total - 4 * share));
}

const image = (size) => Buffer.concat([PNG], size);

async function attachesFromHost(size, { world, say }) {
  writeFiles(world.userHome, { "a.png": image(size) });
  const { notices, ofType } = await say(`See @${join(world.userHome, "a.png")}`);
  refuseWith(notices);
  return ofType("attached")[0].image.bytes === size;
}

function recordsTurns(count) {
  const state = { changes: [], applied: [], turns: [] };
  for (const path of list(count)) state.turns = withTurn(state, [{ path, after: { type: "file" } }]);
  return state.turns.length === count;
}

async function completesBeneath(entries) {
  const { world, chat } = await openChat();
  world.write({ ...named(entries - 1, () => ""), "deep/inner": "" });
  return (await chat.paths("inner")).length > 0;
}

async function keepsCompletions(ms) {
  const { world, chat } = await openChat();
  await chat.paths("");
  world.write({ added: "" });
  pass(ms);
  return (await chat.paths("added")).length === 0;
}

/** The first is the oldest. */
async function withSessions(transcripts) {
  const app = await openedApp();
  for (const [index, transcript] of transcripts.entries()) {
    const { id, log, store } = await newSession(app);
    log.append({ ...TURN_STARTED, transcript });
    await log.flush();
    const updated_at = new Date(index).toISOString();
    await store.updateTable("sessions").set({ updated_at }).where("id", "=", id).execute();
  }
  return { app, project: { root: app.host.cwd } };
}

async function listsSessions(count) {
  const { app, project } = await withSessions(list(count, () => true));
  return (await listConversations(app.store, project)).length === count;
}

async function continuesOldest(count) {
  const { app, project } = await withSessions(list(count, (index) => index === 0));
  return latestConversation(app, project);
}

async function showsAgain(events, app) {
  const { id, log } = await newSession(app);
  for (const event of events) log.append(event);
  await log.flush();
  return (await recentEvents(app.store, id)).length === events.length;
}

const twoTurns = (events) => list(events, (index) => (index < 2 ? TURN_STARTED : { type: "thread" }));

export const CHAT_SIZES = [
  ["undoSteps", undoesEdits],
  ["undoTurns", recordsTurns],
  ["savedPrompts", (n) => findsCommands(list(n)), { lowerTo: 5, told: "The rest are left out" }],
  ["savedPromptBytes", (n) => findsCommands([bytes(n)]), { told: /larger than 1 MiB.*left out/ }],
  [
    "attachments",
    (n, chat) => attaches(named(n, String), chat),
    { given: openChat, lowerTo: 3, told: "takes 3 paths" },
  ],
  ["attachedFileBytes", (n, chat) => attaches({ a: bytes(n) }, chat), { given: openChat, told: "so only" }],
  [
    "attachedBytes",
    (n, chat) => attaches(filesOfTotal(n), chat),
    { given: openChat, lowerTo: 10_000, told: /n4 is.*so only/ },
  ],
  [
    "imageBytes",
    (n, chat) => attaches({ "a.png": image(n) }, chat),
    { given: openChat, lowerTo: 200_000, told: "Scale it down" },
  ],
  ["imageBytes", attachesFromHost, { given: openChat, lowerTo: 200_000, told: "Scale it down" }],
  ["completionEntries", completesBeneath, { lowerTo: 5 }],
  ["chatSessionsListed", listsSessions, { lowerTo: 3 }],
  ["chatSessionsSearched", continuesOldest, { lowerTo: 3, told: "no conversation to continue" }],
  ["chatRecentTurns", (n, app) => showsAgain(Array(n).fill(TURN_STARTED), app), { given: openedApp }],
  ["chatRecentEvents", (n, app) => showsAgain(twoTurns(n), app), { given: openedApp, lowerTo: 50 }],
];

export const CHAT_WAITS = [
  ["pasteSilenceSeconds", pastesWhole],
  ["completionSeconds", keepsCompletions],
];

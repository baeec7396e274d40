// MCP servers, hooks and plugins. The test plays the program at the other end of the pipes.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { setEntry } from "../../../src/app/mcp/editors.ts";
import { listFolder } from "../../../src/app/pinned/listing.ts";
import { addMcp } from "../../../src/cli/declarations/mcp.ts";
import { HookRunner } from "../../../src/tools/hooks/runner.ts";
import { readListing } from "../../../src/tools/mcp/listing.ts";
import { recall, remember } from "../../../src/tools/mcp/memory.ts";
import { McpServer } from "../../../src/tools/mcp/server.ts";
import { StdioLink } from "../../../src/tools/mcp/stdio-link.ts";
import { Plugin } from "../../../src/tools/plugins/plugin.ts";
import { scratchFolder, writeFiles } from "../../support/world.ts";
import { answeredAfter, pass } from "./clock.ts";
import { parseFlags } from "./code-index.ts";
import { bytes, list, named, padded, text } from "./sizes.ts";
import { never, noticeLog, playedSandbox, redactor, toolContextWith, unaborted } from "./stand-ins.ts";
import { refuseWith } from "./trials.ts";

const TOOL = { name: "a", description: "A tool.", inputSchema: {} };

/** `answers` gives each method's result, from the request and a function that sends a message. */
function mcpServer(answers = {}, key = randomUUID()) {
  const annex = playedSandbox();
  const send = (message) =>
    annex.attached.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const serverInfo = { name: "a", version: "1" };
  const all = {
    initialize: ({ params: { protocolVersion } }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo,
    }),
    "tools/list": () => ({ tools: [TOOL] }),
    ...answers,
  };
  const input = createInterface(annex.attached.stdin).on("line", async (line) => {
    const request = JSON.parse(line);
    if (request.id !== undefined) send({ id: request.id, result: await all[request.method](request, send) });
  });
  input.on("close", () => annex.exit({ exitCode: 0 }));
  const log = noticeLog();
  const makeLink = async (current) => new StdioLink({ annex, command: ["a"], redactor, current });
  const server = new McpServer({ name: "a", definition: {}, key, log, signal: unaborted(), makeLink });
  onTestFinished(() => remember(key, undefined));
  return { server, annex, notices: log.notices };
}

async function listingOf(listTools) {
  const { server, notices } = mcpServer({ "tools/list": listTools });
  const listing = await server.listing();
  refuseWith(notices);
  return listing;
}

const offers = (count) => listingOf(() => ({ tools: list(count).map((name) => ({ ...TOOL, name })) }));

function listsPages(pages) {
  let sent = 0;
  return listingOf(() => ({ tools: [TOOL], nextCursor: ++sent < pages ? "more" : undefined }));
}

async function describes(description) {
  const { tools } = await listingOf(() => ({ tools: [{ ...TOOL, description }] }));
  if (tools[0].description !== description) throw new Error(tools[0].description);
}

async function instructs(instructions) {
  const listing = await readListing(undefined, { instructions, hasTools: false }, {}, redactor);
  if (listing.instructions !== instructions) throw new Error(listing.instructions);
}

function sendsMessage(size) {
  return listingOf(({ id }) => {
    const message = padded(size, (more) => ({ jsonrpc: "2.0", id, result: { tools: [TOOL], more } }));
    return message.result;
  });
}

async function quotesStderr(length) {
  const { server, annex, notices } = mcpServer({
    initialize() {
      annex.attached.stderr.end(text(length));
      annex.attached.stdout.end();
      annex.exit({ exitCode: 1 });
      return never();
    },
  });
  await server.listing();
  return notices[0].endsWith(`Its stderr ends:\n${text(length)}`);
}

async function writesBehind(unread) {
  const annex = playedSandbox();
  const link = new StdioLink({ annex, redactor, current: () => undefined });
  annex.attached.stdin.write(Buffer.alloc(unread));
  await link.transport.send({ jsonrpc: "2.0", method: "ping" });
  if (link.ending) throw link.ending;
}

async function answersCallAfter(ms, reportsProgress) {
  const { server } = mcpServer({
    async "tools/call"({ params }, send) {
      const stepMs = reportsProgress ? 60_000 : ms;
      for (let left = ms; left > 0; left -= stepMs) {
        pass(Math.min(left, stepMs));
        const progress = { progressToken: params._meta.progressToken, progress: ms - left };
        send({ method: "notifications/progress", params: progress });
        await new Promise(setImmediate);
      }
      return { content: [] };
    },
  });
  const { outcome, output } = await server.call("a", {}, toolContextWith());
  refuseWith(outcome !== "done" && output);
}

async function startsAfter(ms) {
  const { server, notices } = mcpServer({
    "tools/list"() {
      pass(ms);
      return { tools: [TOOL] };
    },
  });
  if (!(await server.listing())) refuseWith(notices);
}

async function readsSchemasIn(ms) {
  const connection = { request: async () => ({ tools: [TOOL, { ...TOOL, name: "b" }] }) };
  const slow = {
    text: (plain) => plain,
    value(schema) {
      pass(ms);
      return schema;
    },
  };
  refuseWith((await readListing(connection, { hasTools: true }, {}, slow)).problems);
}

/** Whether a later turn goes by what the first learnt. */
async function sparesStart(ms, firstAnswers) {
  const key = randomUUID();
  await mcpServer(firstAnswers, key).server.listing();
  pass(ms);
  const later = mcpServer({ "tools/list": () => ({ tools: [{ ...TOOL, name: "fresh" }] }) }, key);
  return (await later.server.listing())?.tools[0].name !== "fresh";
}

const HANGING = {
  initialize() {
    pass(120_000);
    return never();
  },
};

function remembers(count) {
  const keys = list(count, () => randomUUID());
  for (const key of keys) remember(key, { failure: "hung" });
  const isKept = recall(keys[0]) !== undefined;
  for (const key of keys) remember(key, undefined);
  return isKept;
}

async function hookSays(head) {
  const stream = (start) => ({ head: start, tail: "", bytesCut: 0 });
  const annex = { request: async () => ({ exitCode: 0, stdout: stream(head), stderr: stream("") }) };
  const runner = new HookRunner({
    decisions: new Map([["a", { verdict: "allow" }]]),
    open: async () => annex,
  });
  const scene = { log: noticeLog(), audit: {}, terms: { workspace: {} } };
  const { output } = await runner.run({ command: "a", timeoutSeconds: 1 }, {}, scene);
  if (output !== head) throw new Error(output);
}

function startPlugin(annex) {
  const log = noticeLog();
  const open = async () => annex;
  const plugin = new Plugin({ name: "a", argv: [], open, timeoutSeconds: 1, log, signal: unaborted() });
  return plugin.list().then(() => refuseWith(log.notices));
}

function pluginSends(size) {
  const annex = playedSandbox();
  annex.attached.stdout.write(`${JSON.stringify(padded(size, (more) => [{ ...TOOL, more }]))}\n`);
  return startPlugin(annex);
}

function pluginStartsAfter(ms) {
  const annex = playedSandbox();
  return answeredAfter(
    ms,
    () => startPlugin(annex),
    () => annex.attached.stdout.write("[]\n"),
  );
}

function pins(entries) {
  const root = scratchFolder();
  writeFiles(root, { ...named(entries - 2, String), "folder/file": "" });
  return listFolder(root);
}

function installsIn(size) {
  const root = scratchFolder();
  writeFiles(root, { "mcp.json": `{"a":"${bytes(size - 8)}"}` });
  return setEntry("cursor", join(root, "mcp.json"), { command: "paddock" });
}

const deploysWith = (mb) => parseFlags(addMcp, "mcp", "deploy", "--output-dir", "a", "--memory", `${mb}m`);

export const EXTENSION_SIZES = [
  ["mcpTools", offers, { lowerTo: 5, told: "has over 5 tools" }],
  ["mcpListPages", listsPages, { told: "on over 64 pages" }],
  ["mcpTextCharacters", (n) => describes(text(n)), { told: "[1 character cut]" }],
  ["mcpTextCharacters", (n) => instructs(text(n)), { told: "[1 character cut]" }],
  ["fetchBytes", sendsMessage, { told: "sent a message of over 1 MiB" }],
  ["mcpStderrCharacters", quotesStderr],
  ["mcpUnreadBytes", writesBehind, { told: "stopped reading its input" }],
  ["rememberedMcpServers", remembers],
  [
    "hookOutputCharacters",
    (n) =>
      hookSays(
        "a "
          .repeat(n)
          .slice(0, n - 1)
          .concat("z"),
      ),
    { told: "cut]" },
  ],
  ["pluginMessageBytes", pluginSends, { told: "sent more than 1 MiB at once" }],
  ["pinnedEntries", pins, { lowerTo: 5, told: "holds more than 5 files" }],
  ["editorConfigBytes", installsIn, { lowerTo: 1024, told: "larger than 1 KiB" }],
  ["bundleMemoryMb", deploysWith, { by: -1, told: "at least 512m" }],
];

export const EXTENSION_WAITS = [
  ["defaultMcpSeconds", startsAfter, { told: "did not start: it did not answer within 120 s" }],
  ["defaultMcpSeconds", (ms) => answersCallAfter(ms, false), { told: "did not answer within 120 s" }],
  ["mcpCallSeconds", (ms) => answersCallAfter(ms, true), { told: "had not finished after 3600 s" }],
  ["mcpSchemasSeconds", readsSchemasIn, { told: "the schemas before it took too long" }],
  ["mcpListingSeconds", (ms) => sparesStart(ms, {})],
  ["mcpRetrySeconds", (ms) => sparesStart(ms, HANGING)],
  ["pluginStartSeconds", pluginStartsAfter, { told: "gave no answer in 10 s, and was killed" }],
];

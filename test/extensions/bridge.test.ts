import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { CODE_TOOL_NAMES } from "../../src/policy/tool-rules.ts";
import { listingsOf } from "../../src/runtimes/bridge/names.ts";
import { useCommand } from "../support/command-agent.ts";
import { expectProblem } from "../support/expectations.ts";
import { loopbackServer } from "../support/loopback.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { parseLines } from "../support/world.ts";
import { answerOf, bridgeWorld } from "./support/bridge-world.ts";
import { fickle, MOUNTS } from "./support/remote-tools.ts";

const eventually = (assertion) => vi.waitFor(assertion, { timeout: 50_000, interval: 25 });
const outcomesOf = (events) => events.flatMap(({ type, outcome }) => (type === "tool_result" ? outcome : []));

test("every tool has a name of its own that providers take, and a server's tool keeps Paddock's", () => {
  const part = fc.oneof(
    fc.constantFrom("paddock", "workspace", "skill", "a", "a_"),
    fc.stringMatching(/^[\w-]{1,27}$/),
  );
  const name = fc.oneof(
    fc.constantFrom("skill", "delegate"),
    fc.tuple(fc.constantFrom("mcp", "plugin"), part, part).map((parts) => parts.join("__")),
    fc.stringMatching(/^http__\w{1,58}$/),
  );
  const property = fc.property(fc.uniqueArray(name, { maxLength: 30 }), (names) => {
    const listings = listingsOf(names);
    expect([...listings.values()].map((listing) => listing.name)).toEqual(names);
    for (const theirs of listings.keys()) expect(theirs).toMatch(/^[\w-]{1,63}$/);
  });
  fc.assert(property, { seed: 7 });
  expect([
    ...listingsOf(["mcp__my-files__read", "skill", "mcp__workspace__read", "http__get"]).keys(),
  ]).toEqual([
    "mcp__my-files__read",
    "mcp__paddock__skill",
    "mcp__paddock__workspace__read",
    "mcp__paddock__http__get",
  ]);
});

test.each([[[]], [["--no-sandbox"]]])(
  "a program is shown its tools and skills, and bad requests are refused %j",
  async (flags) => {
    const { world, notes } = await bridgeWorld(async ({ post, request, call }) => {
      const bodies = ["{", "[".repeat(100_000), JSON.stringify("x".repeat(5 << 20))];
      const hello = {
        protocolVersion: "2025-06-18",
        capabilities: {},
        clientInfo: { name: "test", version: "1" },
      };
      return {
        statuses: await Promise.all(bodies.map(async (body) => (await post(body)).status)),
        instructions: (await request("initialize", hello)).instructions,
        names: (await request("tools/list")).tools.map(({ name }) => name),
        skills: [await call("skill", { name: "tidy" }), await call("skill", { name: "long" })],
        invalid: await call("skill", {}),
        added: await call("mcp__notes__add", { text: "one" }),
      };
    });
    const skill = (name, body) => `---\nname: ${name}\ndescription: About ${name}.\n---\n${body}`;
    world.write({
      ".paddock/skills/tidy/SKILL.md": skill("tidy", "Sort the jars."),
      ".paddock/skills/long/SKILL.md": skill("long", "x".repeat(50_001)),
    });
    expect(answerOf(await world.run([...flags, "Go."]))).toEqual({
      statuses: [400, 400, 413],
      instructions: expect.stringContaining("About tidy."),
      names: [
        "skill",
        ...CODE_TOOL_NAMES,
        ...["add", "send", "erase", "wait"].map((name) => `mcp__notes__${name}`),
      ],
      skills: [expect.stringMatching(/^ok: .*Sort the jars/s), expect.stringMatching(/^error: /)],
      invalid: expect.stringMatching(/^error: Invalid arguments/),
      added: expect.stringMatching(/^ok: Did add one/),
    });
    expect(notes.calls).toEqual(["add one"]);
  },
);

test("calls run side by side up to the limit, and those that the agent leaves are settled", async () => {
  const { world, notes } = await bridgeWorld(`async ({ call }) => {
    const calls = Array.from({ length: ${LIMITS.bridgeCalls + 1} }, () => call("mcp__notes__wait", { text: "on" }));
    return Promise.race(calls);
  }`);
  const run = await world.run();
  expect([run.code, answerOf(run)]).toEqual([0, expect.stringContaining("Make fewer at once")]);
  expect(run.ofType("tool_call")).toHaveLength(LIMITS.bridgeCalls + 1);
  expect(outcomesOf(run.events)).toHaveLength(LIMITS.bridgeCalls + 1);
  expect(outcomesOf(run.events)).not.toContain("done");
  notes.release();
});

test("another runtime can name explore only where the policy allows Paddock's own loop", async () => {
  const { world } = await bridgeWorld(async ({ request }) => (await request("tools/list")).tools[0].name);
  useCommand(world, ["node", "client.mjs"], { agents: ["explore"] });
  expectProblem(await world.run(), 3, /child agent explore.*runtime is refused/s);
  world.setPolicy({ runtimes: { allow: ["command", "native"] } });
  expect(answerOf(await world.run())).toBe("delegate");
});

test("Ctrl-C settles a call that is running", async () => {
  const { world, notes } = await bridgeWorld(({ call }) => call("mcp__notes__wait", { text: "on" }));
  const running = world.start(["run", "--json", "Go."]);
  await eventually(() => expect(notes.calls).toEqual(["wait on"]));
  running.child.kill("SIGINT");
  const { code, stdout } = await running.finished;
  expect([code, outcomesOf(parseLines(stdout))]).toEqual([130, ["cancelled"]]);
});

test("a person is asked, and a call that was given up meanwhile does not run", async () => {
  const steps = async ({ post, message, call }) => {
    const first = message("tools/call", { name: "mcp__notes__send", arguments: { text: "stale" } });
    await post(first);
    await post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: first.id } });
    await call("mcp__notes__add", { text: "cancelled" });
    return call("mcp__notes__send", { text: "fresh" });
  };
  const { world, notes } = await bridgeWorld(steps, { ask: ["mcp__notes__send"] });
  const terminal = startOnTerminal(world, ["run", "Go."]);
  await eventually(() => expect(notes.calls).toEqual(["add cancelled"]));
  for (const text of ["stale", "fresh"]) {
    const id = await eventually(async () => {
      const [card] = await world.json(["approvals", "list"]);
      expect(card.input).toEqual({ text });
      return card.id;
    });
    await world.paddock(["approvals", "approve", id]);
  }
  expect([(await terminal.finished).code, notes.calls]).toEqual([0, ["add cancelled", "send fresh"]]);
});

test("the result of a bridged call tells of a connection that was denied meanwhile", async () => {
  const { world } = await bridgeWorld(({ call }) => call("mcp__s__give", { result: { content: [] } }));
  const closed = await loopbackServer((_, response) => response.end());
  const script = `curl -s --noproxy '' -x "$HTTP_PROXY" ${closed.origin} >&2; exec "$@"`;
  const command = ["sh", "-c", script, "sh", ...fickle()];
  useCommand(world, ["node", "client.mjs"], { mcp_servers: { s: { command } } });
  world.setPolicy({ files: { mount: MOUNTS }, runtimes: { allow: ["command"] } });
  expect(answerOf(await world.run())).toContain("Connection denied by policy");
  expect(closed.requests).toEqual([]);
});

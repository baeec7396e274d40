import { userInfo } from "node:os";
import { describe, expect, test, vi } from "vitest";
import { call, DONE, runs, says } from "../support/scripted-model.ts";
import { connectTo, failureOf, openIn, PaddockError } from "../support/sdk.ts";
import { collect, gated, Served } from "../support/server.ts";
import { World } from "../support/world.ts";

const ASKS = { tools: { ask: ["shell(touch*)"] } };

/** Each gives a `Paddock`, and what it calls the world's project. */
const WAYS = {
  async open(world, settings) {
    world.configure({ server: settings });
    return { paddock: await openIn(world), workspace: "." };
  },
  async connect(world, settings) {
    return { paddock: connectTo((await Served.start(world, settings)).url), workspace: "app" };
  },
};

describe.each(Object.keys(WAYS))("Paddock.%s", (way) => {
  async function start(script, { files = {}, policy = undefined, settings = {}, config = {} } = {}) {
    const world = new World(files, { policy });
    const model = await world.useModel(script);
    world.configure(config);
    return { world, model, ...(await WAYS[way](world, settings)) };
  }

  test("a turn is read live, late and twice, goes on, and its changes are applied", async () => {
    const write = {
      text: "Looking.",
      toolCalls: [call("edit_file", { path: "a.txt", old_text: "one", new_text: "two" })],
    };
    const last = gated(says("Wrote it, at some length."));
    const { paddock, workspace, world, model } = await start([write, last, runs("echo b > b.txt"), DONE], {
      files: { "a.txt": "one\n" },
    });
    const phases = [];
    const onProgress = ({ phase, event }) => phases.push(`${phase} ${event.type}`);
    const metadata = { ticket_id: "7", camelKey: "kept" };
    const turn = await paddock.run("Go.", { workspace, maxSteps: 5, metadata, onProgress });
    for await (const event of turn.events()) if (event.type === "tool_result") break;
    const live = collect(turn.text());
    last.open();

    expect((await live).join("")).toBe("Looking.\n\nWrote it, at some length.");
    expect(await collect(turn.text())).toEqual(await live);
    expect(await turn.result()).toEqual({
      id: turn.id,
      sessionId: turn.sessionId,
      status: "completed",
      text: "Wrote it, at some length.",
      usage: {
        inputTokens: 200,
        outputTokens: 20,
        cacheReadTokens: 0,
        cacheWriteTokens: 0,
        costUsd: 0.0004,
        estimated: false,
      },
      error: null,
      approvals: [],
    });
    expect(phases).toEqual(["preparing turn_accepted", "starting turn_started", "ready model_call"]);
    const events = await collect(turn.events());
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
    expect(events.find(({ type }) => type === "tool_call")).toMatchObject({
      callId: "call_0_0",
      input: { old_text: "one" },
    });
    expect(await paddock.sessions.events(turn.sessionId).toArray()).toEqual(events);
    expect(await paddock.sessions.get(turn.sessionId)).toMatchObject({
      metadata,
      maxSteps: 5,
      latestTurnId: turn.id,
    });

    const next = await turn.send("More.", { instructions: "Be brief." });
    const diff = await next.diff();
    expect(diff.files.map(({ path }) => path)).toEqual(["a.txt", "b.txt"]);
    expect(model.everything()).toContain("Be brief.");
    expect(new TextDecoder().decode(await paddock.sessions.patch(turn.sessionId))).toContain("+two");
    expect(world.read("a.txt")).toBe("one\n");
    expect(await next.apply({ hunks: [1], digest: diff.digest })).toMatchObject({
      applied: ["a.txt"],
      hunksLeft: 1,
    });
    expect(world.read("a.txt")).toBe("two\n");
    await paddock.sessions.undo(turn.sessionId);
    await expect(next.discard({ digest: "stale" })).rejects.toMatchObject({ code: "conflict" });
    expect((await next.discard()).discarded).toEqual(["a.txt", "b.txt"]);
    expect([world.read("a.txt"), world.has("b.txt")]).toEqual(["one\n", false]);
    expect(await collect((await paddock.turns.attach(turn.id)).events())).toEqual(events);
  });

  test("onApproval carries a turn through its questions, also where somebody else answers", async () => {
    const script = ["a", "b", "c", "d"].map((name) => runs(`touch ${name}`));
    const { paddock, world, model } = await start([...script, DONE], { policy: ASKS });
    let withdrawn = {};
    const answers = {
      "touch a": () => true,
      "touch b": () => ({ approved: false, reason: "not that one" }),
      "touch c": ({ id }) => world.paddock(["approvals", "approve", id]).then(() => "later"),
      "touch d": ({ id }, { signal }) => {
        withdrawn = signal;
        return paddock.approvals.approve(id).then(() => new Promise(() => {}));
      },
    };
    const onApproval = (approval, context) => answers[approval.input.command](approval, context);
    const turn = await paddock.run("Go.", { onApproval });

    expect(await turn.result()).toMatchObject({ status: "completed", usage: { inputTokens: 500 } });
    expect((await turn.diff()).files.map(({ path }) => path)).toEqual(["a", "c", "d"]);
    expect(model.toolOutputs()[1]).toContain("not that one");
    expect(withdrawn.aborted).toBe(true);
    const results = (await collect(turn.events())).filter(({ type }) => type === "result");
    expect(results.map(({ status }) => status)).toEqual([...Array(4).fill("waiting"), "completed"]);
  });

  test("without it a turn ends as waiting and is resumed, and a callback that gives no answer approves nothing", async () => {
    const { paddock } = await start([runs("touch a"), runs("touch b"), DONE], { policy: ASKS });
    const turn = await paddock.run("Go.");
    const { status, approvals } = await turn.result();
    expect(status).toBe("waiting");
    expect(await failureOf(turn.send("Hello?"))).toMatchObject({ code: "waiting", status: 409 });
    expect(await paddock.approvals.list({ sessionId: turn.sessionId }).toArray()).toMatchObject(approvals);

    expect(await failureOf(turn.resume({ onApproval: () => "yes" }))).toMatchObject({ param: "onApproval" });
    const thrown = new Error("The pager is down.");
    expect(await failureOf(turn.resume({ onApproval: () => Promise.reject(thrown) }))).toBe(thrown);
    expect((await paddock.approvals.get(approvals[0].id)).status).toBe("pending");

    const resuming = turn.resume();
    expect(await paddock.approvals.approve(approvals[0].id)).toMatchObject({ status: "approved" });
    const second = await resuming;
    await paddock.approvals.deny((await second.result()).approvals[0].id, { reason: "enough" });
    const third = await second.resume();
    expect((await third.result()).status).toBe("completed");
    expect((await third.diff()).files.map(({ path }) => path)).toEqual(["a"]);
    expect(await failureOf(third.resume())).toMatchObject({ code: "conflict" });
  });

  test("a signal or cancel stops a turn that runs, is queued or waits", async () => {
    const stuck = gated(DONE);
    const { paddock } = await start([stuck, runs("touch a")], { policy: ASKS, settings: { max_turns: 1 } });
    const reason = new Error("Never mind.");
    expect(await failureOf(paddock.run("Go.", { signal: AbortSignal.abort(reason) }))).toBe(reason);
    expect(await paddock.sessions.list().toArray()).toEqual([]);

    const [first, third] = [new AbortController(), new AbortController()];
    const running = await paddock.run("Go.", { signal: first.signal });
    await stuck.reached;
    const queued = await paddock.run("Go.");
    const warn = vi.spyOn(process, "emitWarning");
    const many = new AbortController();
    const crowd = await Promise.all(
      Array.from({ length: 12 }, () => paddock.run("Go.", { signal: many.signal })),
    );
    many.abort();
    await Promise.all(crowd.map((turn) => turn.result()));
    expect(warn).not.toHaveBeenCalled();
    const phases = [];
    const asking = await paddock.run("Go.", {
      signal: third.signal,
      onProgress: ({ phase }) => phases.push(phase),
      onApproval: () => new Promise(() => third.abort()),
    });
    await queued.cancel();
    first.abort();
    for (const turn of [running, queued, asking, ...crowd])
      expect((await turn.result()).status).toBe("cancelled");
    expect(phases.slice(0, 4)).toEqual(["queued", "preparing", "starting", "ready"]);
    expect(await paddock.approvals.list().toArray()).toEqual([]);
  });

  test("an agent is validated and stored, and a bad one leaves nothing behind", async () => {
    const { paddock, model } = await start([DONE], { policy: { models: { deny: ["*/banned"] } } });
    expect(await paddock.agents.validate("default")).toEqual({
      valid: true,
      runtime: "native",
      model: "fake/coder",
    });
    expect(await paddock.agents.validate({ tools: "all" })).toMatchObject({
      valid: false,
      error: { param: "tools" },
    });
    expect(await paddock.agents.validate({ model: "fake/banned" })).toMatchObject({
      error: { code: "refused" },
    });
    expect(await failureOf(paddock.run("Go.", { agent: "nobody" }))).toMatchObject({ code: "not_found" });
    expect(await failureOf(paddock.run("Go.", { model: "fake/banned" }))).toMatchObject({
      code: "refused",
      status: 403,
    });
    expect([await paddock.sessions.list().toArray(), model.requests]).toEqual([[], []]);

    const definition = { instructions: "Rhyme.", env: { myName: "x" }, policy: { limits: { max_steps: 3 } } };
    expect(await paddock.agents.put("poet", definition, { revision: 0 })).toMatchObject({
      definition,
      revision: 1,
    });
    expect((await paddock.agents.list().toArray()).map(({ name }) => name)).toEqual(["default", "poet"]);
    await (await paddock.run("Go.", { agent: "poet" })).result();
    expect(model.everything()).toContain("Rhyme.");
    await paddock.agents.delete("poet");
    expect(await paddock.agents.revisions("poet")).toMatchObject([{ definition: null }, { definition }]);
    expect(await failureOf(paddock.agents.get("poet"))).toMatchObject({ code: "not_found" });
  });

  test("bad input gives one class of error, which names the option as it was written", async () => {
    const { paddock } = await start([]);
    const failures = [
      [() => paddock.run("Go.", { maxCostUsd: -1 }), "maxCostUsd"],
      [() => paddock.run("Go.", { maxSteps: Number.NaN }), "maxSteps"],
      [() => paddock.run("Go.", { workSpace: "." }), "workSpace"],
      [() => paddock.run("Go.", { onAproval: () => true }), "onAproval"],
      [() => paddock.run("Go.", { onApproval: true }), "onApproval"],
      [() => paddock.run(), "prompt"],
      [() => paddock.sessions.get(), "id"],
      [() => paddock.sessions.delete(".."), "id"],
      [() => paddock.approvals.list({ session: "x" }).toArray(), "session"],
      [() => paddock.sessions.list({ limit: 0 }).toArray(), "limit"],
      [() => paddock.sessions.list({ order: "up" }).toArray(), "order"],
    ];
    for (const [act, param] of failures) {
      const error = await failureOf(act());
      expect(error).toBeInstanceOf(PaddockError);
      expect(error).toMatchObject({
        code: "invalid_request",
        status: 400,
        param,
        remedy: expect.any(String),
      });
      expect(error.message).toContain(param);
    }
    expect((await failureOf(paddock.run("Go.", { maxStep: 1 }))).message).toContain('mean "maxSteps"');
    for (const missing of [paddock.sessions.get("a/b?c#d"), collect(paddock.sessions.follow("a/b?c#d"))].map(
      failureOf,
    )) {
      expect(await missing).toMatchObject({
        code: "not_found",
        message: expect.stringContaining('"a/b?c#d"'),
      });
    }
    expect(await paddock.sessions.list().toArray()).toEqual([]);
  });

  test("a list pages by itself, and a session is followed across its turns", async () => {
    const { paddock } = await start([says("word ".repeat(200)), DONE]);
    const { id } = await paddock.sessions.create({ metadata: { n: "1" } });
    const stop = new AbortController();
    const seen = [];
    const following = (async () => {
      for await (const event of paddock.sessions.follow(id, { signal: stop.signal })) {
        if (seen.push(event) && event.text === "Done." && event.type === "result") stop.abort();
      }
    })();
    const ended = failureOf(following);
    await (await (await paddock.sessions.send(id, "One.")).send("Two.")).result();
    expect(await ended).toBe(stop.signal.reason);

    const stored = await paddock.sessions.events(id).toArray();
    expect(stored.length).toBeGreaterThan(100);
    expect(seen).toEqual(stored);
    expect(await collect(paddock.sessions.events(id, { after: 2, limit: 101 }))).toEqual(
      stored.slice(2, 103),
    );
    expect(await paddock.sessions.turns(id, { limit: 1 }).toArray()).toMatchObject([{ text: "Done." }]);
    expect((await paddock.sessions.update(id, { metadata: { n: "2" } })).metadata).toEqual({ n: "2" });
    await paddock.sessions.delete(id);
    expect(await paddock.sessions.list().toArray()).toEqual([]);
  });

  test("a workspace is filled, worked in, read and copied", async () => {
    const { paddock } = await start([runs("cp 'src/a b.bin' copy.bin"), DONE]);
    const bytes = new Uint8Array([0, 255, 10, 200]);
    expect(await paddock.workspaces.create("site")).toMatchObject({
      name: "site",
      source: { type: "empty" },
    });
    const site = paddock.workspaces.files("site");
    await site.write("src/a b.bin", bytes);
    await site.write("né.txt", "né");
    expect(await failureOf(site.write("x", { text: "x" }))).toMatchObject({ param: "content" });
    const { sessionId } = await (await paddock.run("Go.", { workspace: "site" })).result();

    const staged = paddock.sessions.files(sessionId);
    expect(await staged.read("copy.bin")).toEqual(bytes);
    expect(await failureOf(site.read("copy.bin"))).toMatchObject({ code: "not_found" });
    expect(await staged.list({ path: "src" }).toArray()).toEqual([
      { path: "src/a b.bin", type: "file", size: 4 },
    ]);
    await paddock.workspaces.upload("twin", await staged.download());
    const twin = paddock.workspaces.files("twin");
    await twin.delete("copy.bin");
    expect((await twin.list().toArray()).map(({ path }) => path)).toEqual(["né.txt", "src"]);
    await paddock.workspaces.delete("twin");
    const made = (await paddock.workspaces.list().toArray()).filter(({ createdAt }) => createdAt);
    expect(made).toEqual([await paddock.workspaces.get("site")]);
  });

  test("usage and the audit trail are read, and only a server has keys", async () => {
    const { paddock } = await start([runs("true"), DONE]);
    const { sessionId: session } = await (await paddock.run("Go.")).result();
    expect(await paddock.usage.get({ by: ["agent", "model"], session })).toMatchObject({
      data: [{ agent: "default", model: "fake/coder", calls: 2 }],
      total: { inputTokens: 200 },
    });
    const kind = ["turn_accepted", "tool_call"];
    expect(await paddock.audit.list({ session, kind, order: "asc" }).toArray()).toMatchObject([
      { user: way === "open" ? userInfo().username : expect.stringMatching(/^key_/) },
      { name: "shell", details: { input_sha256: expect.any(String) } },
    ]);

    const making = paddock.keys.create({ name: "ci", roles: ["viewer"], expiresAt: "2999-01-01T00:00:00Z" });
    if (way === "open") return expect(await failureOf(making)).toMatchObject({ code: "invalid_request" });
    await paddock.keys.revoke((await making).id);
    expect(await paddock.keys.list({ limit: 1 }).toArray()).toMatchObject([
      { name: "ci", status: "revoked" },
    ]);
  });

  test("close waits for a turn, whose text can be read afterwards even with no transcript", async () => {
    const step = gated(says("Only in memory."));
    const { paddock } = await start([step], { config: { transcripts: false } });
    const running = paddock.run("Go.");
    const closing = paddock.close();
    await step.reached;
    step.open();
    await closing;
    const turn = await running;
    expect((await collect(turn.text())).join("")).toBe("Only in memory.");
    expect((await turn.result()).status).toBe("completed");
    expect(await failureOf(turn.diff())).toMatchObject({ code: "closed", status: undefined });
    await paddock.close();
  });

  test("close need not wait, and another Paddock takes the turn up", async () => {
    const step = gated(DONE);
    const { paddock, world } = await start([step]);
    const turn = await paddock.run("Go.");
    await step.reached;
    await paddock.close({ wait: false });
    expect(await failureOf(turn.result())).toMatchObject({ code: "closed" });
    expect(await failureOf(collect(turn.events()))).toMatchObject({ code: "closed" });
    step.open();

    const other = (await WAYS[way](world, {})).paddock;
    const { status } = await (await other.turns.attach(turn.id)).result();
    expect(status).toBe(way === "open" ? "interrupted" : "completed");
  });
});

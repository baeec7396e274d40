import { expect, test } from "vitest";
import { DONE, hangs } from "../support/scripted-model.ts";
import { connectTo, failureOf, openIn } from "../support/sdk.ts";
import { ask, promptsTo, settled, startSteps } from "../support/served-runs.ts";
import { collect, eventually, Served, serve } from "../support/server.ts";
import { cel } from "../support/workflows.ts";
import { World } from "../support/world.ts";

const WAYS = {
  open: async (script) => {
    const world = new World();
    return { model: await world.useModel(script), paddock: await openIn(world) };
  },
  connect: async (script) => {
    const { server, model } = await serve(script);
    return { model, paddock: connectTo(server.url) };
  },
};

const MIXED = { snake_key: { camelKey: 1 } };

test.each(Object.keys(WAYS))(
  "%s: a run waits, is answered and signalled, and no user's key is respelt",
  async (way) => {
    const { paddock, model } = await WAYS[way]([hangs]);
    const { workflows, runs } = paddock;
    const definition = {
      inputs: { some_data: { type: "object" }, otherData: { type: "integer", default: 2 } },
      steps: [
        { id: "check", human: { message: "Go on?" } },
        { id: "go", needs: ["check"], wait: { signal: "go" } },
        { id: "write", needs: ["go"], run: "touch made" },
      ],
      outputs: {
        the_input: cel("inputs.some_data"),
        thePayload: cel("steps.go.output"),
        answer: cel("steps.check.output"),
      },
    };
    expect(await workflows.validate({ definition })).toEqual({ valid: true });
    await workflows.put("flow", definition);
    expect((await workflows.get("flow")).definition).toEqual(definition);
    expect(await workflows.graph("flow")).toMatch(/^flowchart/);
    expect(await failureOf(workflows.run("flow"))).toMatchObject({
      code: "invalid_request",
      param: "inputs",
    });
    const inputs = { some_data: MIXED };

    const { id, status, approvals } = await workflows.run("flow", { inputs });
    expect(status).toBe("waiting");
    await paddock.approvals.approve(approvals[0].id, { reason: "Yes." });
    expect(await runs.wait(id)).toMatchObject({ status: "waiting", signals: ["go"] });
    await runs.signal(id, "go", MIXED);
    const outputs = { the_input: MIXED, thePayload: MIXED, answer: { approved: true, reason: "Yes." } };
    expect(await runs.wait(id)).toMatchObject({ status: "completed", outputs, error: null });
    expect((await runs.output(id, "go")).output).toEqual(MIXED);
    expect(await runs.get(id)).toMatchObject({ outputs, stagedFiles: 1 });
    expect((await runs.diff(id)).files).toMatchObject([{ path: "made" }]);
    expect((await collect(runs.events(id))).at(-1).type).toBe("result");

    const asked = [];
    const run = workflows.run("flow", { inputs, onApproval: ({ summary }) => asked.push(summary) > 1 });
    for await (const { type, signal, sessionId } of run) {
      if (type === "step_waiting" && signal) await runs.signal(sessionId, signal);
    }
    expect([asked, (await run).outputs.answer.approved]).toEqual([["Go on?"], false]);
    const throwing = workflows.run("flow", {
      inputs,
      onApproval: () => Promise.reject(new Error("No idea.")),
    });
    await expect(collect(throwing)).rejects.toThrow("No idea.");

    await workflows.put("slow", "steps: [{ id: a, model: { prompt: Think. } }]");
    const stop = new AbortController();
    const slow = workflows.run("slow", { signal: stop.signal });
    await eventually(() => model.requests.length, 1);
    stop.abort();
    expect((await slow).status).toBe("cancelled");
    await runs.delete(id);
    expect((await runs.list({ workflow: "flow" }).toArray()).map((each) => each.status)).toEqual([
      "waiting",
      "completed",
    ]);
  },
);

test("open runs a file by its path, pauses it on close, and shares its runs with no server", async () => {
  const steps = [{ id: "go", wait: { signal: "go" } }, ask("a", "local", { needs: "go" })];
  const world = new World({
    "flows/own.json": JSON.stringify({ steps }),
    "flows/nap.yaml": "steps: [{ id: a, wait: { for: 1.5 } }]",
  });
  const model = await world.useModel([hangs, DONE]);
  const first = await openIn(world);
  const { id } = await first.workflows.run("flows/own.json");
  const nap = await first.workflows.start("flows/nap.yaml");
  await first.runs.signal(id, "go");
  await eventually(() => model.requests.length, 1);
  await first.close();

  const [server, second] = [await Served.start(world), await openIn(world)];
  await settled(server, await startSteps(server, [{ id: "outlasts", wait: { for: "2500ms" } }]));
  expect((await second.runs.get(nap.id)).status).toBe("waiting");
  expect((await second.runs.wait(id)).status).toBe("paused");
  await second.runs.resume(id);
  for (const each of [id, nap.id]) expect((await second.runs.wait(each)).status).toBe("completed");
  expect(promptsTo(model)).toEqual(["local", "local"]);
});

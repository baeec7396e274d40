import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DONE, runs } from "../support/scripted-model.ts";
import { serve } from "../support/server.ts";
import { writeFiles } from "../support/world.ts";

const PATH = "/api/definitions/fixer";

test("a definition has revisions, holds only what was set, and governs the turns that name it", async () => {
  const { server, model } = await serve([runs("echo $STAGE"), runs("rm x"), DONE]);
  const first = { instructions: "Be terse." };
  const second = {
    instructions: "Be kind.",
    env: { STAGE: "blue" },
    policy: { tools: { deny: ["shell(rm*)"] } },
  };
  expect((await server.ok("PUT", PATH, { definition: first, revision: 0 })).revision).toBe(1);
  expect((await server.ok("PUT", PATH, { definition: first })).revision).toBe(1);
  expect((await server.request("PUT", PATH, { body: { definition: second, revision: 0 } })).status).toBe(409);
  expect((await server.ok("PUT", PATH, { definition: second, revision: 1 })).definition).toEqual(second);

  const turn = await server.run({ agent: "fixer", instructions: "And quick." });
  expect(model.requests[0].body.messages[0].content).toContain("Be kind.\n\nAnd quick.");
  expect(model.toolOutputs()).toEqual([
    expect.stringContaining("blue"),
    expect.stringContaining("the definition of fixer: tools.deny.0"),
  ]);
  const { data: events } = await server.ok("GET", `/api/sessions/${turn.session_id}/events`);
  expect(events[0]).toMatchObject({ type: "turn_accepted", agent: "fixer", revision: 2 });

  await server.ok("DELETE", PATH);
  expect(
    (await server.request("POST", "/api/turns", { body: { agent: "fixer", prompt: "Go." } })).status,
  ).toBe(404);
  const { data: revisions } = await server.ok("GET", `${PATH}/revisions`);
  expect(revisions.map(({ definition }) => definition)).toEqual([null, second, first]);
});

test("a definition that could not run, or that grants anything, is refused on write and by validate", async () => {
  const { server, world } = await serve([], { policy: { runtimes: { deny: ["command"] } } });
  const faults = [
    [{ instructionz: "x" }, 400, "instructions"],
    [{ tools: "shell" }, 400, "tools"],
    [{ model: "nowhere/coder" }, 400, "nowhere"],
    [{ runtime: "acp" }, 400, "needs a program"],
    [{ runtime: "command", command: ["true"] }, 403, "runtime is refused"],
    [{ policy: { files: { mount: ["/etc"] } } }, 400, "policy.files.mount is a grant"],
    [{ policy: { network: { allow: ["example.com"] } } }, 400, "is a grant"],
    [{ secrets: ["DEPLOY_TOKEN"] }, 403, "may not use the secret"],
    [{ env: { DB_PASSWORD: "correct-horse" } }, 400, "is a secret"],
  ];
  for (const [definition, status, text] of faults) {
    const written = await server.request("PUT", PATH, { body: { definition } });
    expect([written.status, written.text]).toEqual([status, expect.stringContaining(text)]);
    const { valid, error } = await server.ok("POST", "/api/definitions/validate", { definition });
    expect([valid, error.message]).toEqual([false, expect.stringContaining(text)]);
  }
  const verdict = await server.ok("POST", "/api/definitions/validate", { definition: { mode: "read_only" } });
  expect(verdict).toEqual({ valid: true, runtime: "native", model: "fake/coder" });
  expect((await server.ok("GET", "/api/definitions")).data.map(({ name }) => name)).toEqual(["default"]);
  expect((await server.ok("GET", "/api/sessions")).data).toEqual([]);
  expect(readdirSync(join(world.home, "workspaces"))).toEqual([]);
});

test("the operator's agent files can be run by name, and neither replaced nor reached by a path", async () => {
  const { server, world, model } = await serve([DONE], { files: { "loose.yaml": "instructions: Loose." } });
  writeFiles(world.home, { "agents/fixer.yaml": "instructions: From a file.\nenv: { PLACE: basement }" });
  expect((await server.ok("GET", PATH)).definition).toEqual({ instructions: "From a file." });
  expect((await server.request("PUT", PATH, { body: { definition: {} } })).status).toBe(409);
  expect(
    (await server.request("POST", "/api/turns", { body: { agent: "loose.yaml", prompt: "Go." } })).status,
  ).toBe(404);
  await server.run({ agent: "fixer" });
  expect(model.everything()).toContain("From a file.");
});

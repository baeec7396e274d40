import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { says } from "../support/scripted-model.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { World } from "../support/world.ts";

async function quit(chat) {
  chat.type("\x04");
  expect((await chat.finished).code).toBe(0);
}

test.each([[[]], [["--in-place"]]])("@path yields nothing of a denied file %j", async (flags) => {
  const world = new World(
    {
      ".env": "TOKEN=sentinel",
      "vault/sentinel.txt": "sentinel",
      "vault/b.txt": "sentinel",
      "open.txt": "quince",
    },
    { policy: { files: { deny: ["vault/**"] } } },
  );
  symlinkSync(".env", world.path("link"));
  symlinkSync(world.path("vault"), world.path("door"));
  symlinkSync(world.project, `${world.userHome}/back`);
  const model = await world.useModel([says("Finished.")]);
  const routes = [
    ".env",
    "vault/b.txt:1",
    "vault",
    "link",
    "door/b.txt",
    "door",
    "~/back/.env",
    world.path("vault/b.txt"),
    "./",
  ];
  const chat = startOnTerminal(world, [
    "chat",
    ...flags,
    `See @open.txt ${routes.map((route) => `@${route}`).join(" ")}`,
  ]);
  await chat.shows("Finished.");
  await quit(chat);

  expect(model.everything()).toContain("quince");
  expect(model.everything()).not.toContain("sentinel");
  expect(chat.printed()).toContain("@.env is not attached");
  const calls = (await world.auditEntries()).filter(({ kind }) => kind === "tool_call");
  expect(calls.slice(0, 2)).toMatchObject([
    { target: "open.txt", verdict: "allow" },
    { target: ".env", verdict: "deny" },
  ]);
});

test("a switch of model is judged on both names, and a refusal changes nothing", async () => {
  const world = new World({}, { policy: { models: { deny: ["fake/dear", "barred"] } } });
  const answers = ({ raw }) => says(raw.includes("Two.") ? "Second." : "First.");
  const model = await world.useModel([answers, answers]);
  world.configure({ aliases: { nice: "fake/dear", barred: "fake/cheap" } });
  const chat = startOnTerminal(world, []);
  await chat.shows("fake/coder");
  for (const line of ["/model nice", "/model barred", "One.", "/model fake/cheap", "Two."]) {
    chat.type(`\x1b[200~${line} \x1b[201~`);
    await chat.shows(line);
    chat.type("\r");
  }
  await chat.shows("Second.");
  await quit(chat);

  expect(model.requests.map(({ body }) => body.model)).toEqual(["coder", "cheap"]);
  expect((await world.auditEntries()).filter(({ kind }) => kind === "run_refused")).toHaveLength(2);
});

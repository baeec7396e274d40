import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { button, follow, newTab, openConsole, photograph, press, shows } from "../support/browser.ts";
import { FORGE_TOKEN, startForge } from "../support/forges/forge.ts";
import { eventually } from "../support/processes.ts";
import { call, calls, DONE, runs, says } from "../support/scripted-model.ts";
import { Served, serve } from "../support/server.ts";
import { World } from "../support/world.ts";

const LINES = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`).join("");
const TWO_HUNKS = "sed -i 's/^line 2$/second/; s/^line 29$/last but one/' notes.txt";
const hunk = (page, number) => page.getByRole("checkbox", { name: `Hunk ${number} ` });

test("with only a browser, a reviewer starts a run, approves its call, takes one hunk of two and sees the cost", async () => {
  const world = new World({ "notes.txt": LINES }, { policy: { tools: { ask: ["shell(sed *)"] } } });
  const model = await world.useModel([runs(TWO_HUNKS), says("I changed **two** lines.")]);
  const server = await Served.start(world, {}, { args: ["--link"] });
  const page = await newTab(server.url);
  await page.goto(JSON.parse(server.process.printed()).link);

  await follow(page, "New session");
  expect(page.url()).not.toContain("ticket");
  await page.getByLabel("Task").fill("Reword the notes.");
  await press(page, "Start");

  const card = page.getByRole("article", { name: "shell" });
  await shows(card, TWO_HUNKS);
  await shows(card, "Runs a command in the sandbox; changes are staged for your review.");
  await shows(card, /shell\(sed \*\).*policy/);
  expect(model.requests).toHaveLength(1);
  await press(card, "Approve");
  await shows(page.locator(".speech strong"), /^two$/);
  await shows(page.locator(".cost"), "$0.0004");

  await follow(page.getByRole("main"), "Review");
  await hunk(page, 1).uncheck();
  expect(world.read("notes.txt")).toBe(LINES);
  await press(page, "Apply 1 hunk");
  await shows(page, "Applied 1 file: notes.txt. Still staged: 1 hunk.");
  expect(world.read("notes.txt")).toBe(LINES.replace("line 29", "last but one"));

  // What was left out is not one more press away from the disk.
  await shows(page, "0 of 1 hunk chosen");

  await follow(page, "Spend");
  await shows(page.getByRole("region", { name: "By model" }), /fake\/coder \$0\.0004/);
});

test("all of that can be done with the keyboard", async () => {
  const policy = { tools: { ask: ["shell"] } };
  const { world, server } = await serve([runs(TWO_HUNKS), DONE], { files: { "notes.txt": LINES }, policy });
  const page = await openConsole(server);
  async function reach(target) {
    await target.waitFor();
    for (let presses = 0; presses < 60; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await page.keyboard.press("Tab");
    }
    throw new Error(`Tab does not reach ${target}.`);
  }
  const enter = (target) => reach(target).then(() => page.keyboard.press("Enter"));

  await enter(page.getByRole("link", { name: "New session" }));
  await reach(page.getByLabel("Task"));
  await page.keyboard.type("Reword.");
  await page.keyboard.press("Control+Enter");
  await enter(page.getByRole("button", { name: "Approve", disabled: false }));
  await enter(page.getByRole("main").getByRole("link", { name: "Review" }));
  await reach(hunk(page, 1));
  await page.keyboard.press("j");
  await page.keyboard.press("Space");
  await enter(page.getByRole("button", { name: "Apply 1 hunk", disabled: false }));
  await shows(page, "Applied 1 file");
  expect(world.read("notes.txt")).toBe(LINES.replace("line 2\n", "second\n"));
});

test("a conflict is explained before anything is written; a merge can be undone, and the rest discarded", async () => {
  const files = { "notes.txt": LINES, "gone.txt": "old\n" };
  const { world, server } = await serve([runs(`${TWO_HUNKS}; echo new > gone.txt`), DONE], { files });
  const { session_id } = await server.run({ workspace: "app" });
  const mine = LINES.replace("line 15", "mine");
  world.write({ "notes.txt": mine });
  rmSync(world.path("gone.txt"));

  const page = await openConsole(server, `/sessions/${session_id}/review?view=split`);
  await shows(page.getByRole("article", { name: "notes.txt" }), "do not overlap, so a merge keeps both");
  await shows(page.getByRole("article", { name: "gone.txt" }), "It cannot be merged.");
  await shows(page.locator(".pair", { hasText: "second" }), "2-line 22+second");
  expect(await button(page, "Merge and apply 3 hunks").isDisabled()).toBe(true);

  await page.getByRole("checkbox", { name: "gone.txt" }).uncheck();
  const overlapping = LINES.replace("line 29", "mine");
  world.write({ "notes.txt": overlapping });
  await press(page, "Merge and apply 2 hunks");
  await shows(page.getByRole("alert"), "The workspace has changed again");
  await shows(page.getByRole("article", { name: "notes.txt" }), "a merge leaves conflict markers");
  expect(world.read("notes.txt")).toBe(overlapping);

  world.write({ "notes.txt": mine });
  await page.reload();
  await press(page, "Merge and apply 2 hunks");
  await shows(page, "Applied 1 file");
  expect(world.read("notes.txt")).toBe(
    mine.replace("line 2\n", "second\n").replace("line 29", "last but one"),
  );
  expect(world.has("gone.txt")).toBe(false);

  await press(page, "Undo");
  await shows(page, "Took back 1 file");
  expect(world.read("notes.txt")).toBe(mine);

  await press(page, "Discard all");
  await press(page.getByRole("dialog"), "Discard all");
  await shows(page, "No changes are staged.");
  expect(world.read("notes.txt")).toBe(mine);
});

test("a governing file is applied only when it is ticked by name, and the rest can become a pull request", async () => {
  const world = new World({}, { git: true });
  const forge = await startForge();
  const remote = forge.host(world);
  world.configure({ forges: { [forge.address]: { api: "github", project_secrets: { default: "HUB" } } } });
  world.setPolicy({ network: { allow: [forge.address] } });
  await world.useModel([
    runs("echo a > a.txt; echo 'export A=1' > .envrc"),
    DONE,
    runs("echo b > b.txt"),
    DONE,
  ]);
  const server = await Served.start(world);
  const { session_id } = await server.run({ workspace: "app" });
  const page = await openConsole(server, `/sessions/${session_id}/review`);
  const all = page.getByRole("checkbox", { name: "chosen" });
  await all.click();
  await shows(page, "0 of 2 hunks chosen");
  await all.click();
  await press(page, "Apply 1 hunk");
  await shows(page, "Applied 1 file: a.txt");
  expect(world.has(".envrc")).toBe(false);

  await page.getByRole("checkbox", { name: ".envrc" }).check();
  await press(page, "Apply 1 hunk");
  await shows(page, "Applied 1 file: .envrc");
  expect(world.read(".envrc")).toBe("export A=1\n");

  await server.next({ session_id });
  await page.reload();
  await press(page, "Branch or pull request");
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Title").fill("Add b");
  await press(dialog, "Open pull request");
  await shows(dialog.getByRole("alert"), "The project has no token");
  await photograph(page, "propose");
  await world.paddock(["secrets", "set", "HUB"], { stdin: FORGE_TOKEN });
  await press(dialog, "Open pull request");
  const link = page.getByRole("link", { name: "Pull request 1" });
  expect(await link.getAttribute("href")).toBe(`${forge.origin}/acme/app/pull/1`);
  await shows(page, "No changes are staged.");
  await photograph(page, "proposed");
  expect(forge.pulls).toMatchObject([{ title: "Add b" }]);
  expect([remote.git("show", `paddock/${session_id}:b.txt`), world.has("b.txt")]).toEqual(["b", false]);
});

test("what is applied or discarded is what was shown, or nothing, and a refusal comes into sight", async () => {
  const script = ["seen", "unseen", "later"].flatMap((word) => [runs(`seq -f ${word}%g 200 > a.txt`), DONE]);
  const { world, server } = await serve(script);
  const turn = await server.run({ workspace: "app" });
  const page = await openConsole(server, `/sessions/${turn.session_id}/review`);
  await shows(page.locator(".hunk"), "+seen");
  await page.getByText("J and K move").scrollIntoViewIfNeeded();
  await server.next(turn);
  // Coming back to the tab does not put other changes in the place of those that were read.
  await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  await server.ok("GET", `/api/sessions/${turn.session_id}/diff`);
  await press(page, "Apply 1 hunk");
  await shows(page.getByRole("alert"), "no longer those");
  await shows(page.locator(".hunk"), "+unseen");
  await eventually(async () => expect((await page.getByRole("alert").boundingBox()).y).toBeGreaterThan(0));
  expect(world.has("a.txt")).toBe(false);

  await server.next(turn);
  await press(page, "Discard all");
  await press(page.getByRole("dialog"), "Discard all");
  await shows(page.locator(".hunk"), "+later");
});

test("two quick presses of Undo take back one apply", async () => {
  const { world, server } = await serve([runs("echo a > a.txt; echo b > b.txt"), DONE]);
  const { session_id } = await server.run({ workspace: "app" });
  await server.ok("POST", `/api/sessions/${session_id}/apply`, { hunks: [1] });
  const page = await openConsole(server, `/sessions/${session_id}/review`);
  await press(page, "Apply 1 hunk");
  await button(page, "Undo").evaluate((undo) => [undo.click(), undo.click()]);
  await shows(page, "Took back 1 file");
  await shows(page, "1 of 1 hunk chosen");
  expect([world.has("a.txt"), world.has("b.txt")]).toEqual([true, false]);
});

test("every line of a long diff is in the page, and is coloured as it comes into sight", async () => {
  const content = Array.from({ length: 5000 }, (_, index) => `const n${index} = ${index};\n`).join("");
  const { server } = await serve([calls(call("write_file", { path: "long.ts", content })), DONE]);
  const { session_id } = await server.run({ workspace: "app" });
  const page = await openConsole(server, `/sessions/${session_id}/review`);
  await shows(page.locator(".line").first().locator(".magenta"), "const");
  expect((await page.locator(".hunk").textContent()).match(/const n\d+ = /g)).toHaveLength(5000);
  await page.locator(".far-lines").last().scrollIntoViewIfNeeded();
  await shows(page.locator(".line").last(), "5000+const n4999 = 4999;");
});

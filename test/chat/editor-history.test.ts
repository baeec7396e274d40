import { appendFileSync, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { redactorOf } from "../../src/app/secrets/known-secrets.ts";
import { LIMITS } from "../../src/base/limits.ts";
import { Secret } from "../../src/base/secret.ts";
import { inputHistory } from "../../src/cli/chat/input-history.ts";
import { inputHistoryFolder, projectAt } from "../../src/workspace/project.ts";
import { FAKE_KEY, World } from "../support/world.ts";

function setUp() {
  const world = new World();
  const host = { home: world.home, env: {} };
  const redactor = redactorOf([new Secret(FAKE_KEY)]);
  const open = (transcripts = true, root = world.project) =>
    inputHistory({ host, redactor, transcripts }, root);
  return { world, open, folder: inputHistoryFolder(projectAt(host, world.project)) };
}

test("two chats share a project's earlier messages, privately and without secrets, despite damage", () => {
  const { open, folder } = setUp();
  const [one, other] = [open(), open()];
  one.add("two\nlines");
  one.add("two\nlines");
  const file = join(folder, readdirSync(folder)[0]);
  appendFileSync(file, '\n7\n"cut sh');
  other.add(`use ${FAKE_KEY}`);
  one.add("last");
  expect(open().entries).toEqual(["two\nlines", "use [redacted]", "last"]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(open(true, "/elsewhere").entries).toEqual([]);
});

test("with `transcripts: false` only the chat itself recalls them", () => {
  const { open, folder } = setUp();
  const history = open(false);
  history.add("private");
  expect(history.entries).toEqual(["private"]);
  expect(existsSync(folder)).toBe(false);
});

test("only the latest are kept", () => {
  const { open, folder } = setUp();
  const history = open();
  for (let index = 0; index < 5000; index++) history.add(`${index}`.padEnd(500));
  history.add("x".repeat(LIMITS.inputHistoryEntryBytes + 1));
  const { entries } = open();
  expect([entries.length, entries.at(-1).trim()]).toEqual([LIMITS.inputHistoryEntries, "4999"]);
  const bytes = readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);
  expect(bytes).toBeLessThan(2.1 * LIMITS.inputHistoryFileBytes);
});

test("they go with the project's last session", async () => {
  const { world, open } = setUp();
  await world.sh("true");
  await world.stage("echo kept > staged.txt");
  open().add("typed");
  expect((await world.json(["prune", "--older-than", "0s"])).removed).toHaveLength(1);
  expect(open().entries).toEqual(["typed"]);
  await world.json(["prune", "--older-than", "0s", "--discard-staged"]);
  expect(open().entries).toEqual([]);
});

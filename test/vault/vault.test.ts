import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { Secret } from "../../src/base/secret.ts";
import { VaultContents } from "../../src/vault/contents.ts";
import { unlock } from "../../src/vault/unlock.ts";
import { expectProblem } from "../support/expectations.ts";
import { startOnTerminal } from "../support/terminal.ts";
import { newKey, openedVault, sealedRows, storedBytes, storeSecrets, withStore } from "../support/vault.ts";
import { World, writeFiles } from "../support/world.ts";

const SECRETS = { ONE: "first-value-0123", TWO: "second\nvalue-4567" };
const set = (world, name, stdin, env = {}) => world.paddock(["secrets", "set", name], { stdin, env });
const keyFiles = (world) => readdirSync(world.home).filter((name) => name.startsWith("master.key"));
const ownKey = (world) => readFileSync(join(world.home, "master.key"), "utf8");

async function worldWithSecrets() {
  const world = new World();
  await storeSecrets(world, SECRETS);
  return world;
}

test("secrets are set, replaced, listed and removed, and what is gone does not linger", async () => {
  const world = new World();
  expect(await set(world, "ONE", "some-value-0123\n\n")).toMatchObject({
    stdout: "Stored ONE.\n",
    stderr: "",
  });
  expect((await set(world, "PIN", "1234\r\n")).stderr).toContain("PIN will not be redacted");
  expect(await openedVault(world)).toEqual({ ONE: "some-value-0123\n", PIN: "1234" });
  const earlier = await sealedRows(world);
  expect(storedBytes(world)).toContain(earlier[0].sealed);
  expect(storedBytes(world)).not.toContain("some-value");

  expect((await set(world, "ONE", "x".repeat(500))).stdout).toBe("Replaced ONE.\n");
  expectProblem(await world.paddock(["secrets", "rm", "pin"]), 2, "Did you mean PIN?");
  expect(await world.json(["secrets", "rm", "PIN"])).toEqual({ name: "PIN", removed: true });
  expect(await world.json(["secrets", "list"])).toEqual([
    { name: "ONE", created_at: earlier[0].created_at, updated_at: expect.any(String) },
  ]);
  for (const { sealed } of earlier) expect(storedBytes(world)).not.toContain(sealed.slice(20, 60));
});

test("a value is typed with no echo, and a pasted one keeps its lines", async () => {
  const world = new World();
  for (const [name, keys, code] of [
    ["TYPED", "unseen-wordx\x7fs\r", 0],
    ["PASTED", "unseen-1\runseen-2\r", 0],
    ["DROPPED", "unseen\x03", 130],
  ]) {
    const run = startOnTerminal(world, ["secrets", "set", name]);
    await run.shows(`Value of ${name}`);
    run.type(keys);
    expect((await run.finished).code).toBe(code);
    expect(run.printed()).not.toContain("unseen");
  }
  expect(await openedVault(world)).toEqual({ TYPED: "unseen-words", PASTED: "unseen-1\nunseen-2" });
});

test("bad input stores nothing, and is not repeated", async () => {
  const world = new World();
  for (const [words, stdin, problem] of [
    [["NAME", "hunter2"], "", "type the value, or pipe it in"],
    [["NAME=hunter2"], "", "takes only a name"],
    [["NAME", "--value=hunter2"], "", "takes only a name"],
    [["sk-hunter2"], "value", "not a secret's name"],
    [["NAME"], "\n", "empty"],
    [["NAME"], Buffer.from([0xc3, 0x28, 0x41]), "not text"],
    [["NAME"], "x".repeat(LIMITS.secretBytes + 1), "larger than 64 KiB"],
  ]) {
    const run = await world.paddock(["secrets", "set", ...words], { stdin });
    expectProblem(run, 2, problem);
    expect(run.stderr).not.toContain("hunter2");
  }
  expect([await sealedRows(world), keyFiles(world)]).toEqual([[], []]);
});

test("a full vault takes no new secret, and still replaces one", async () => {
  await withStore(await worldWithSecrets(), async ({ store, vault }) => {
    const row = await store.selectFrom("secrets").selectAll().executeTakeFirst();
    const rows = Array.from({ length: LIMITS.vaultSecrets - 2 }, (_, index) => ({
      ...row,
      name: `N${index}`,
    }));
    await store.insertInto("secrets").values(rows).execute();
    await expect(vault.set("MORE", new Secret("value"))).rejects.toThrow("The vault is full");
    expect(await vault.set("ONE", new Secret("value"))).toEqual({ replaced: true });
  });
});

test("a row that is swapped or altered does not open, and spoils no other", async () => {
  const world = await worldWithSecrets();
  const [one, two] = await sealedRows(world);
  const flipped = two.sealed.slice(0, -9) + (two.sealed.at(-9) === "A" ? "B" : "A") + two.sealed.slice(-8);
  await withStore(world, async ({ store, host, vault }) => {
    for (const sealed of [one.sealed, flipped, "junk"]) {
      await store.updateTable("secrets").set({ sealed }).where("name", "=", "TWO").execute();
      const contents = await VaultContents.read(store, host);
      expect(() => contents.require("TWO")).toThrow("TWO is damaged");
      expect(contents.require("ONE").reveal()).toBe(SECRETS.ONE);
    }
    await expect(vault.rotate()).rejects.toThrow("TWO is damaged");
    await vault.remove("TWO");
  });
  expect(await openedVault(world)).toEqual({ ONE: SECRETS.ONE });
});

describe("the master key", () => {
  test("is read from the environment or a file, however that was saved", async () => {
    const world = await worldWithSecrets();
    const key = ownKey(world).trim();
    rmSync(join(world.home, "master.key"));
    const hex = Buffer.from(key, "base64").toString("hex");
    expect(await openedVault(world, { PADDOCK_MASTER_KEY: hex.toUpperCase() })).toEqual(SECRETS);
    for (const content of [`\ufeff${key}\r\n`, `${hex}\n`, Buffer.from(`\ufeff${key}\r\n`, "utf16le")]) {
      writeFiles(world.userHome, { key: content });
      expect(await openedVault(world, { PADDOCK_MASTER_KEY_FILE: "~/key" })).toEqual(SECRETS);
    }
    await expect(openedVault(world, { PADDOCK_MASTER_KEY: "a passphrase" })).rejects.toThrow("32 bytes");
    await expect(openedVault(world, { PADDOCK_MASTER_KEY_FILE: hex })).rejects.toThrow("a key, not a path");
  });

  test.each([
    ["wrong", { PADDOCK_MASTER_KEY: newKey(), PADDOCK_NEW_MASTER_KEY: newKey() }],
    ["missing", {}],
  ])("when %s, is named, and leaves the vault untouched", async (fault, env) => {
    const world = await worldWithSecrets();
    const rows = await sealedRows(world);
    rmSync(join(world.home, "master.key"));
    for (const words of [["set", "NEW"], ["rm", "ONE"], ["rotate"]]) {
      expectProblem(await world.paddock(["secrets", ...words], { env, stdin: "value" }), 2, `is ${fault}`);
    }
    const setDirectly = withStore(world, ({ vault }) => vault.set("NEW", new Secret("value")), env);
    await expect(setDirectly).rejects.toThrow(`is ${fault}`);
    expect([await sealedRows(world), keyFiles(world)]).toEqual([rows, []]);
  });

  test("when missing, stops only the runs that need a secret", async () => {
    const world = await worldWithSecrets();
    rmSync(join(world.home, "master.key"));
    expect((await world.stage("touch a")).stderr).toMatch(
      /warning: The master key is missing.*cannot redact/,
    );
    expect(await world.staged()).toEqual(["added a"]);
    expect(await world.paddock(["discard"])).toMatchObject({ code: 0, stderr: "" });
    expect((await world.paddock(["doctor"])).stdout).toMatch(/! vault +The master key is missing/);
    writeFiles(world.home, { "agents/default.yaml": "secrets: [ONE]" });
    expectProblem(await world.turn([]), 2, "The secret ONE cannot be read. The master key is missing");
  });

  test("when lost, is replaced only after the vault is reset on purpose", async () => {
    const world = await worldWithSecrets();
    rmSync(join(world.home, "master.key"));
    expectProblem(await world.paddock(["secrets", "reset"]), 2, "--yes");
    expect(await world.json(["secrets", "reset", "--yes"])).toEqual({ removed: ["ONE", "TWO"] });
    await storeSecrets(world, { NEW: "value" });
    expect(await openedVault(world)).toEqual({ NEW: "value" });
  });

  test("is made once when several processes start together", async () => {
    const world = new World();
    const values = Object.fromEntries(["A", "B", "C", "D", "E"].map((name) => [name, `value-of-${name}`]));
    await Promise.all(Object.entries(values).map(([name, value]) => set(world, name, value)));
    expect(await openedVault(world)).toEqual(values);
  });
});

describe("rotation", () => {
  test("rewraps the data keys, and leaves nothing that the old key opens", async () => {
    const world = await worldWithSecrets();
    const [oldKey, before] = [ownKey(world), await sealedRows(world)];
    expect(await world.json(["secrets", "rotate"])).toMatchObject({ secrets: 2 });

    expect([await openedVault(world), keyFiles(world)]).toEqual([SECRETS, ["master.key"]]);
    await expect(openedVault(world, { PADDOCK_MASTER_KEY: oldKey })).rejects.toThrow("is wrong");
    for (const { sealed } of before) {
      const [, , wrappedKey, encrypted] = sealed.split(".");
      expect(storedBytes(world)).toContain(encrypted);
      expect(storedBytes(world)).not.toContain(wrappedKey);
    }
    // A reader that the rotation overtook.
    const { values } = await withStore(world, ({ store, host }) => unlock(store, host, before));
    expect(values.get("ONE").reveal()).toBe(SECRETS.ONE);
  });

  test("of a key in the environment takes the new one from there, and may be repeated", async () => {
    const world = new World();
    world.env.PADDOCK_MASTER_KEY = newKey();
    await storeSecrets(world, SECRETS);
    expectProblem(await world.paddock(["secrets", "rotate"]), 2, "PADDOCK_NEW_MASTER_KEY");
    for (const [key, problem] of [
      [newKey(), "is wrong"],
      ["malformed", "does not hold a master key"],
    ]) {
      expectProblem(
        await world.paddock(["secrets", "rotate"], { env: { PADDOCK_MASTER_KEY: key } }),
        2,
        problem,
      );
    }
    const next = newKey();
    writeFiles(world.userHome, { next });
    for (const env of [{ PADDOCK_NEW_MASTER_KEY: next }, { PADDOCK_NEW_MASTER_KEY_FILE: "~/next" }]) {
      expect((await world.paddock(["secrets", "rotate"], { env })).stdout).toContain("From now on");
    }
    expect(await openedVault(world, { PADDOCK_MASTER_KEY: next })).toEqual(SECRETS);
    expect(existsSync(join(world.home, "master.key"))).toBe(false);
  });

  test("survives kill -9 around each step on disk", async () => {
    const world = await worldWithSecrets();
    writeFiles(world.base, {
      "crash.cjs": `const fs = require("node:fs");
        let left = Number(process.env.STEPS);
        const step = () => left-- === 0 && process.kill(process.pid, "SIGKILL");
        const { renameSync } = fs;
        fs.renameSync = (...args) => { step(); renameSync(...args); step(); };`,
    });
    const NODE_OPTIONS = `--require ${join(world.base, "crash.cjs")}`;
    let steps = 0;
    while (
      (await world.paddock(["secrets", "rotate"], { env: { NODE_OPTIONS, STEPS: `${steps}` } })).code === null
    ) {
      expect(await openedVault(world)).toEqual(SECRETS);
      steps++;
    }
    expect(steps).toBeGreaterThanOrEqual(4);
    expect([await openedVault(world), keyFiles(world)]).toEqual([SECRETS, ["master.key"]]);
  });

  test("beside other rotations, writers and readers loses nothing", async () => {
    const world = await worldWithSecrets();
    const commands = [["rotate"], ["list"], ["set", "A"], ["rotate"], ["list"], ["set", "B"], ["rotate"]];
    const runs = await Promise.all(
      commands.map((words) => world.paddock(["secrets", ...words], { stdin: "some-value" })),
    );
    expect(runs.map(({ code, stderr }) => [code, stderr])).toEqual(commands.map(() => [0, ""]));
    expect(await openedVault(world)).toEqual({ ...SECRETS, A: "some-value", B: "some-value" });
    expect(keyFiles(world)).toEqual(["master.key"]);
  });
});

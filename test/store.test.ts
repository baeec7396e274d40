import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Batch } from "../src/store/batch.ts";
import { Inserter } from "../src/store/reusable.ts";
import { openStore } from "../src/store/store.ts";
import { SQLITE_ONLY } from "./support/sqlite-only.ts";
import { storeVariables } from "./support/store.ts";
import { REPOSITORY, scratchFolder } from "./support/world.ts";

test("a batch's transaction is whole or nothing, unseen until it commits, and of no use afterwards", async () => {
  const store = await openStore(scratchFolder(), storeVariables().PADDOCK_DATABASE_URL);
  onTestFinished(() => store.destroy());
  const [batch, locks] = [new Batch(store), new Inserter("locks")];
  const names = async () =>
    (await store.selectFrom("locks").select("name").execute()).map(({ name }) => name);
  const seen = [];
  const addBoth = (first, second) => async (transaction) => {
    await locks.insert(transaction, [{ name: first, owner: "" }]);
    seen.push(names());
    await nextTurn();
    await transaction.insertInto("locks").values({ name: second, owner: "" }).execute();
    return transaction;
  };

  await expect(batch.commit(addBoth("a", "a"))).rejects.toThrow(/unique/i);
  const ended = await batch.commit(addBoth("a", "b"));
  expect(await Promise.all(seen)).toEqual([[], ["a", "b"]]);
  await expect(locks.insert(ended, [{ name: "c", owner: "" }])).rejects.toThrow("has ended");
  expect(await names()).toEqual(["a", "b"]);
});

test("each test that is said to need SQLite exists", () => {
  const listed = Object.values(SQLITE_ONLY).flatMap(Object.entries);
  const missing = listed.flatMap(([file, phrases]) => {
    const text = readFileSync(join(REPOSITORY, "test", file), "utf8");
    return phrases.filter((phrase) => !text.includes(phrase));
  });
  expect(missing).toEqual([]);
});

test("two stores of one program on one home take turns", async () => {
  const home = scratchFolder();
  const stores = [await openStore(home), await openStore(home)];
  onTestFinished(() => Promise.all(stores.map((store) => store.destroy())));
  const addSlowly = (store, index) =>
    store.transaction().execute(async (transaction) => {
      await nextTurn();
      await transaction
        .insertInto("locks")
        .values({ name: `n${index}`, owner: "" })
        .execute();
    });
  await Promise.all(stores.map(addSlowly));
  expect(await stores[0].selectFrom("locks").select("name").execute()).toHaveLength(2);
});

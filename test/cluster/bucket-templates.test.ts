import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sweepBucket } from "../../src/app/bucket/sweep-bucket.ts";
import { SharedParts } from "../../src/app/templates/shared-parts.ts";
import { LocalFolder } from "../../src/bucket/snapshot/local-folder.ts";
import { openStoreOf } from "../../src/store/store.ts";
import { sharedKeys } from "../support/cluster/keys.ts";
import { newDatabase, query } from "../support/cluster/postgres.ts";
import { testBucket } from "../support/cluster/s3.ts";
import { World, writeFiles } from "../support/world.ts";

test("a template is installed, built and removed once for every machine", async () => {
  const { env, bucket, keys } = testBucket();
  const url = await newDatabase();
  const shared = { ...env, ...sharedKeys(), PADDOCK_DATABASE_URL: url };
  const [one, two, three] = [new World(), new World(), new World()];
  for (const world of [one, two, three]) Object.assign(world.env, shared);
  const statusOn = async (world) =>
    (await world.json(["template", "list"])).templates.find(({ name }) => name === "tools")?.status;
  const useOn = (world) => world.sh("cat /template/stamp /template/note", ["--template", "tools"]);

  const source = join(one.base, "tools");
  const definition = { setup: ["cat /proc/sys/kernel/random/uuid >stamp"] };
  writeFiles(source, { "template.yaml": JSON.stringify(definition), note: "a note", ".env": "KEY=1" });
  await one.json(["template", "install", source]);
  expect(await statusOn(two)).toBe("unbuilt");
  const ofFiles = await keys("templates/");
  expect(await two.json(["template", "build", "tools"])).toMatchObject({ cached: false });
  expect(await statusOn(one)).toBe("ready");
  const [built, fetched] = await Promise.all([useOn(two), useOn(one)]);
  expect(built).toMatchObject({ code: 0, stdout: expect.stringMatching(/^[\da-f-]{36}\na note$/) });
  expect(fetched).toMatchObject({ code: 0, stdout: built.stdout });

  const ofLayer = (await keys("templates/")).filter((key) => !ofFiles.includes(key));
  for (const key of ofLayer) await bucket.put(key, Buffer.from("something else"));
  expect(await useOn(three)).toMatchObject({
    code: 125,
    stderr: expect.stringContaining("does not have the content"),
  });
  await query(url, "update template_parts set part = part || ' elsewhere' where part like 'layer %'");
  expect(await useOn(three)).toMatchObject({
    code: 125,
    stderr: expect.stringContaining("has not been built"),
  });

  await three.json(["template", "rm", "tools"]);
  const [status, gone] = await Promise.all([statusOn(one), useOn(two)]);
  expect([status, gone.stderr]).toEqual([undefined, expect.stringContaining('no template named "tools"')]);
  expect(await keys("templates/")).toEqual([]);
});

test("what a failed upload of a template left is swept, and a whole one is not", async () => {
  const { bucket, keys } = testBucket();
  const world = new World({ note: "a note" });
  const host = { home: world.home, env: {} };
  const store = await openStoreOf(host);
  onTestFinished(() => store.destroy());
  const upload = (to, template) =>
    new SharedParts(store, to).put({ template, part: "files", digest: "" }, new LocalFolder(world.project));
  await upload(bucket, "whole");
  const whole = await keys();
  const put = (key, content) => bucket.put(key, content).then(() => Promise.reject(new Error("cut off")));
  await expect(upload({ ...bucket, put }, "half")).rejects.toThrow("cut off");
  expect(await keys()).toHaveLength(whole.length + 1);
  await store.updateTable("snapshots").set({ updated_at: "2000-01-01" }).execute();
  await sweepBucket({ host, store, bucket }, new AbortController().signal);
  expect(await keys()).toEqual(whole);
});

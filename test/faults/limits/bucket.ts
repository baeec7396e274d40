// Folders, snapshots and large values in a bucket.
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { sweepBucket } from "../../../src/app/bucket/sweep-bucket.ts";
import { Secret } from "../../../src/base/secret.ts";
import { FolderCopy } from "../../../src/bucket/folder/copy.ts";
import { fetchFolder } from "../../../src/bucket/folder/fetch.ts";
import { inParallel } from "../../../src/bucket/in-parallel.ts";
import { S3Bucket } from "../../../src/bucket/s3/s3-bucket.ts";
import { LocalFolder } from "../../../src/bucket/snapshot/local-folder.ts";
import { filesOf, writeManifest } from "../../../src/bucket/snapshot/manifest.ts";
import { saveSnapshot } from "../../../src/bucket/snapshot/save.ts";
import { isShelved, keepLargeValuesIn, shelve } from "../../../src/events/large-values.ts";
import { newPointer } from "../../../src/store/pointers.ts";
import { scratchFolder, writeFiles } from "../../support/world.ts";
import { pass, slowServer } from "./clock.ts";
import { NEVER, serviceIn } from "./rig.ts";
import { list, named, padded, text } from "./sizes.ts";

export function bucketAt({ origin }) {
  const keys = { accessKeyId: "id", secretAccessKey: new Secret("bucket-key-0123456789") };
  return new S3Bucket({ bucket: "b", endpoint: origin, region: "r", retrySeconds: 0, env: {}, ...keys });
}

/** It lists and gives these objects, and takes any other without keeping it. */
const bucketOf = (objects = {}) => ({
  put: async () => ({ etag: "e" }),
  read: (key, use) => use([Buffer.from(objects[key])]),
  list: () => Object.entries(objects).map(([key, { length }]) => ({ key, size: length, etag: "e" })),
});

const newCopy = () => new FolderCopy(scratchFolder(), "p/", (root, path, use) => use(join(root, path), 0));

async function fetches(objects) {
  const copy = newCopy();
  return fetchFolder(bucketOf(objects), copy, await copy.changes(), NEVER);
}

function stores(files) {
  const copy = newCopy();
  writeFiles(copy.root, files);
  return copy.changes();
}

async function movesAtOnce(count) {
  let [moving, most] = [0, 0];
  await inParallel(list(count), async () => {
    most = Math.max(most, ++moving);
    await nextTurn();
    moving--;
  });
  return most === count;
}

async function sharesOnePack(size) {
  const root = scratchFolder();
  writeFiles(root, { a: text(size - 1), b: "b" });
  const { entries } = await saveSnapshot(bucketOf(), new LocalFolder(root));
  return new Set(filesOf(entries).map(({ object }) => object)).size === 1;
}

function writesManifest(size) {
  const { entries } = padded(size, (path) => ({ version: 1, entries: [{ type: "whiteout", path }] }));
  return writeManifest(bucketOf(), entries, 0);
}

async function goesTo(bucket, value) {
  const store = {};
  keepLargeValuesIn(store, bucket);
  return isShelved(await shelve(store, "session", value));
}

async function remembersRetired(ms) {
  const { store } = await serviceIn();
  await store
    .insertInto("snapshots")
    .values(newPointer(null, null, "stage"))
    .execute();
  pass(ms);
  await sweepBucket({ store, bucket: bucketOf() }, NEVER);
  return (await store.selectFrom("snapshots").selectAll().execute()).length === 1;
}

const empty = (count) => named(count, () => "");
const [PREFIX_FULL, FOLDER_FULL] = ["The prefix holds over", "The folder holds over"];

export const BUCKET_SIZES = [
  ["bucketTransfers", movesAtOnce],
  ["bucketFolderEntries", (n) => fetches(empty(n)), { lowerTo: 5, told: PREFIX_FULL }],
  ["bucketFolderEntries", (n) => stores(empty(n)), { lowerTo: 5, told: FOLDER_FULL }],
  ["bucketFolderBytes", (n) => fetches({ a: text(n - 1), b: "b" }), { lowerTo: 100, told: PREFIX_FULL }],
  ["bucketFolderBytes", (n) => stores({ a: text(n - 1), b: "b" }), { lowerTo: 100, told: FOLDER_FULL }],
  ["storedValueCharacters", async (n) => !(await goesTo(bucketOf(), text(n)))],
  ["snapshotPackBytes", sharesOnePack, { lowerTo: 1000 }],
  ["snapshotManifestBytes", writesManifest, { lowerTo: 1000, told: "too many to store" }],
];

export const BUCKET_WAITS = [
  ["largeValueSeconds", async (ms) => goesTo(bucketAt(await slowServer(ms)), text(100_000))],
  ["retiredSnapshotSeconds", remembersRetired],
];

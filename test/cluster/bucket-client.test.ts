import { randomBytes } from "node:crypto";
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { LIMITS } from "../../src/base/limits.ts";
import { sha256 } from "../../src/base/sha256.ts";
import { readWhole } from "../../src/bucket/bucket.ts";
import { LocalFolder } from "../../src/bucket/snapshot/local-folder.ts";
import { objectsOf, readSnapshot, writeManifest } from "../../src/bucket/snapshot/manifest.ts";
import { restoreSnapshot } from "../../src/bucket/snapshot/restore.ts";
import { saveSnapshot } from "../../src/bucket/snapshot/save.ts";
import { bucketOf, testBucket } from "../support/cluster/s3.ts";
import { loopbackServer } from "../support/loopback.ts";
import { TOKEN } from "../support/server.ts";
import { testAuthority } from "../support/tls.ts";
import { scratchFolder, World, writeFiles } from "../support/world.ts";

const ANY_SIZE = 2 ** 30;

test("objects with odd names are stored, listed, read and removed, and a large one goes in parts", async () => {
  const { bucket, keys } = testBucket();
  const names = ["a b+c&d=é.txt", "deep/(1)*'!/100%25", "empty"];
  for (const name of names) await bucket.put(name, Buffer.from(name === "empty" ? "" : name));
  expect((await keys()).sort()).toEqual(names);
  expect(String(await readWhole(bucket, names[1], ANY_SIZE))).toBe(names[1]);
  await bucket.remove(names[0]);
  expect(await readWhole(bucket, names[0], ANY_SIZE)).toBeUndefined();
  await expect(bucket.put("../outside", Buffer.from("x"))).rejects.toThrow(". or ..");

  const large = randomBytes(LIMITS.bucketPartBytes + 5);
  expect((await bucket.put("large", large)).etag).toMatch(/-2$/);
  expect(sha256(await readWhole(bucket, "large", ANY_SIZE))).toBe(sha256(large));
});

test("a listing goes over every page, and one that is cut short is refused", async () => {
  let token = "<NextContinuationToken>next+1=</NextContinuationToken>";
  const storage = await loopbackServer(({ url }, response) => {
    const query = new URLSearchParams(url.split("?")[1]);
    const isFirst = query.get("continuation-token") !== "next+1=";
    const object = `<Key>${query.get("prefix")}${isFirst ? "a&amp;b" : "c"}</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified>`;
    const more = `<IsTruncated>${isFirst}</IsTruncated>${token}`;
    response.end(`<ListBucketResult><Contents>${object}</Contents>${more}</ListBucketResult>`);
  });
  expect(await testBucket(storage.origin).keys()).toEqual(["a&b", "c"]);
  token = "";
  await expect(testBucket(storage.origin).keys()).rejects.toThrow("a part of a listing");
});

test("a busy storage and a download that breaks are tried again, and a refusal is not", async () => {
  const replies = [
    (response) => response.writeHead(503).end("<Error><Code>SlowDown</Code></Error>"),
    (response) => response.writeHead(200, { "content-length": 5 }).write("wh", () => response.destroy()),
    (response) => response.end("whole"),
    (response) => response.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>"),
  ];
  const storage = await loopbackServer((_request, response, index) => replies[index](response));
  const { bucket } = testBucket(storage.origin);
  expect(String(await readWhole(bucket, "key", ANY_SIZE))).toBe("whole");
  await expect(readWhole(bucket, "key", ANY_SIZE)).rejects.toThrow("AccessDenied");
  expect(storage.requests).toHaveLength(4);
});

test("a request is signed for the region that is set, and with a temporary key's token", async () => {
  const storage = await loopbackServer((_request, response) => response.end("whole"));
  const { env } = testBucket(storage.origin);
  const temporary = { PADDOCK_S3_REGION: "eu-west-3", PADDOCK_S3_SESSION_TOKEN: "token-of-an-hour" };
  for (const more of [{}, temporary]) await readWhole(bucketOf({ ...env, ...more }), "key", ANY_SIZE);
  const [plain, given] = storage.requests.map(({ headers }) => headers);
  expect(plain.authorization).toContain("/us-east-1/s3/aws4_request");
  expect(plain["x-amz-security-token"]).toBeUndefined();
  expect(given.authorization).toMatch(/\/eu-west-3\/s3\/aws4_request, SignedHeaders=\S*x-amz-security-token/);
  expect(given["x-amz-security-token"]).toBe("token-of-an-hour");
});

test("a wrong bucket, key or endpoint is named, and keeps a server from starting", async () => {
  const { env } = testBucket();
  const other = await loopbackServer((_request, response) => response.end("<html>Welcome</html>"));
  const faultWith = (change) =>
    bucketOf({ ...env, ...change })
      .check()
      .catch(({ message, remedy }) => `${message} ${remedy}`);
  expect(await faultWith({})).toBeUndefined();
  expect(await faultWith({ PADDOCK_S3_BUCKET: "absent" })).toMatch(/absent.*does not exist.*s3_bucket/);
  expect(await faultWith({ PADDOCK_S3_ACCESS_KEY_ID: "UNKNOWN" })).toContain("s3_access_key_id");
  expect(await faultWith({ PADDOCK_S3_SECRET_ACCESS_KEY: "wrong" })).toContain("s3_secret_access_key");
  expect(await faultWith({ PADDOCK_S3_ENDPOINT: other.origin })).toMatch(/not answer as S3.*s3_endpoint/);
  const untrusted = await loopbackServer((_request, response) => response.end(), testAuthority());
  expect(await faultWith({ PADDOCK_S3_ENDPOINT: untrusted.origin })).toContain("NODE_EXTRA_CA_CERTS");
  expect(untrusted.requests).toEqual([]);

  const silent = await loopbackServer((_request, response) => response.destroy());
  const { code, stderr } = await new World().start(["serve", "--port", "0"], {
    env: { ...env, PADDOCK_TOKEN: TOKEN, PADDOCK_S3_ENDPOINT: silent.origin },
  }).finished;
  expect(code).toBe(1);
  expect(stderr).toContain(`The bucket paddock-test at ${silent.origin} cannot be reached`);
});

function contentOf(root, path = "") {
  const place = Buffer.from(`${root}${path}`, "latin1");
  const stats = lstatSync(place);
  if (stats.isSymbolicLink()) return `-> ${readlinkSync(place)}`;
  if (stats.isFile()) return [stats.mode, Math.round(stats.mtimeMs), sha256(readFileSync(place))];
  const names = readdirSync(place, "latin1");
  return [
    path && stats.mode,
    Object.fromEntries(names.map((name) => [name, contentOf(root, `${path}/${name}`)])),
  ];
}

test("a folder comes back as it was, and only what changed is moved or read", async () => {
  const { bucket, keys } = testBucket();
  const [from, to, outside] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const large = randomBytes(LIMITS.snapshotPackedFileBytes + 1);
  writeFiles(from, { "bin/run": "#!/bin/sh\n", "a.txt": "a", "same.txt": "a", empty: "", large });
  writeFileSync(Buffer.from(`${from}/not-utf8-\xff`, "latin1"), "odd");
  mkdirSync(join(from, "nothing"));
  symlinkSync("/nowhere", join(from, "link"));
  chmodSync(join(from, "bin"), 0o550);
  symlinkSync(outside, join(to, "bin"));
  writeFiles(to, { "stale/file": "x", "a.txt/was-a-folder": "x" });

  // Files as new as these would not be trusted to be unchanged.
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  const hashesFile = join(scratchFolder(), "hashes");
  const first = await saveSnapshot(bucket, new LocalFolder(from, { hashesFile }));
  expect((await keys()).sort()).toEqual([...objectsOf(first)].sort());
  const again = new LocalFolder(from, { hashesFile });
  const opened = vi.spyOn(again, "open");
  expect(await saveSnapshot(bucket, again, { base: first })).toBe(first);
  expect(opened).not.toHaveBeenCalled();
  clock.mockRestore();

  await restoreSnapshot(bucket, await readSnapshot(bucket, first.id), new LocalFolder(to));
  expect(contentOf(to)).toEqual(contentOf(from));
  expect(readdirSync(outside)).toEqual([]);

  writeFiles(from, { "a.txt": "b" });
  rmSync(join(from, "empty"));
  const [put, read] = [vi.spyOn(bucket, "put"), vi.spyOn(bucket, "read")];
  const second = await saveSnapshot(bucket, new LocalFolder(from, { hashesFile }), { base: first });
  await restoreSnapshot(bucket, second, new LocalFolder(to));
  expect(contentOf(to)).toEqual(contentOf(from));
  expect(put.mock.calls.map(([key]) => key)).toEqual([`0-${sha256("b")}`, second.id]);
  expect(read.mock.calls.map(([key]) => key)).toEqual([`0-${sha256("b")}`]);
});

test("an object that was altered, and a snapshot that leads out of its folder, are refused", async () => {
  const { bucket } = testBucket();
  const [from, to] = [scratchFolder(), scratchFolder()];
  for (const size of [10, LIMITS.snapshotPackedFileBytes + 1]) {
    writeFiles(from, { file: randomBytes(size) });
    const snapshot = await saveSnapshot(bucket, new LocalFolder(from));
    await bucket.put(snapshot.entries[0].object, randomBytes(size));
    await expect(restoreSnapshot(bucket, snapshot, new LocalFolder(to))).rejects.toThrow("does not have the");
    expect(existsSync(join(to, "file"))).toBe(false);
  }
  const folder = (path) => ({ type: "folder", path, mode: 0o755 });
  const link = { type: "link", path: "a", target: from };
  const read = async (entries) => readSnapshot(bucket, await writeManifest(bucket, entries, 0));
  for (const entries of [[folder("..")], [folder("/a")], [link, folder("a/b")], [folder("a"), link]]) {
    await expect(read(entries)).rejects.toThrow("is damaged");
  }
  expect((await read([folder("a"), folder("a/b")])).entries).toHaveLength(2);
});

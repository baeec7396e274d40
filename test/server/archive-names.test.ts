import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { encodeHeader, paddingAfter } from "../../src/workspace/archive/blocks.ts";
import { unpackArchive } from "../../src/workspace/archive/unpack.ts";
import { tarOf } from "../support/workspaces.ts";
import { CLEAN_PATH, World, writeFiles } from "../support/world.ts";

const DEEP = Array(3).fill("日本語のフォルダ".repeat(8)).join("/");
const FILES = { [`${DEEP}/é🙂`]: "deep", [`${"n".repeat(120)}\n= é`]: "line break", short: "" };
const LINKS = { far: `${DEEP}/🙂`, digits: "1".repeat(120), [`${DEEP}/both`]: `${DEEP}\nend` };

function treeOf(root, folder = "") {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return treeOf(root, path);
    return [[path, entry.isFile() ? readFileSync(join(root, path), "utf8") : readlinkSync(join(root, path))]];
  });
}

function ownArchive() {
  const files = Object.entries(FILES).flatMap(([path, text]) => [
    encodeHeader({ path, type: "File", size: text.length }),
    Buffer.from(text),
    paddingAfter(text.length),
  ]);
  const links = Object.entries(LINKS).map(([path, linkpath]) =>
    encodeHeader({ path, linkpath, type: "SymbolicLink" }),
  );
  const hard = encodeHeader({ path: "hard", type: "Link", linkpath: `${DEEP}/é🙂` });
  return Buffer.concat([...files, ...links, hard, Buffer.alloc(1024)]);
}

async function* inChunks(bytes, sizes) {
  for (let start = 0, turn = 0; start < bytes.length; turn++) {
    const end = start + sizes[turn % sizes.length];
    yield bytes.subarray(start, end);
    start = end;
  }
}

let unpacked = 0;
async function unpack({ base }, chunks, isBackup = false) {
  const folder = join(base, `out-${unpacked++}`);
  mkdirSync(folder);
  await unpackArchive(chunks, folder, { strip: 0, isBackup });
  return Object.fromEntries(treeOf(folder));
}

test.each(["own", "pax", "gnu"])(
  "%s names and link targets are exact, however the bytes arrive",
  async (format) => {
    const world = new World();
    const root = join(world.base, "in");
    writeFiles(root, FILES);
    for (const [path, target] of Object.entries(LINKS)) symlinkSync(target, join(root, path));
    linkSync(join(root, DEEP, "é🙂"), join(root, "hard"));
    const env = { PATH: CLEAN_PATH };
    const bytes =
      format === "own"
        ? ownArchive()
        : execFileSync("tar", ["-c", `--format=${format}`, "-C", root, "."], { env });
    const sizes = fc.array(fc.integer({ min: 1, max: 1500 }), { minLength: 1, maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(sizes, fc.boolean(), async (each, isBackup) => {
        expect(await unpack(world, inChunks(bytes, each), isBackup)).toEqual({
          ...FILES,
          ...LINKS,
          hard: "deep",
        });
      }),
      {
        seed: 5,
        numRuns: 40,
        examples: [
          [[1], true],
          [[512], false],
        ],
      },
    );
  },
);

test("an extended header that cannot be honoured is refused, not passed over", async () => {
  const world = new World();
  const withHeader = (content, type = "ExtendedHeader") =>
    unpack(world, inChunks(tarOf({ path: "x", type, content }, ["short", "a"]), [512]));
  expect(await withHeader("13 path=long\n")).toEqual({ long: "a" });
  expect(await withHeader("13 path=long\n", "GlobalExtendedHeader")).toEqual({ short: "a" });
  for (const [content, said] of [
    ["12 path=long\n", "is damaged"],
    ["99 path=long\n", "is damaged"],
    ["1 path=long\n", "is damaged"],
    ["path=long\n", "is damaged"],
    ["11 size=-1\n", "is damaged"],
    [Buffer.from("13 path=l\xffng\n", "latin1"), "not UTF-8"],
    ["22 GNU.sparse.major=1\n", "sparse"],
    ["x".repeat(1024 * 1024 + 1), "an extended header of over 1 MiB"],
  ]) {
    await expect(withHeader(content)).rejects.toThrow(said);
  }
});

import { readlinkSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { LIMITS } from "../../base/limits.ts";
import { sha256 } from "../../base/sha256.ts";
import { type Bucket, type Chunks, gather } from "../bucket.ts";
import { unchanged } from "../content.ts";
import { inParallel } from "../in-parallel.ts";
import { isWhiteout, type LocalFolder } from "./local-folder.ts";
import { type Entry, type FileEntry, filesOf, nameObject, type Snapshot, writeManifest } from "./manifest.ts";

type Place = Pick<FileEntry, "object" | "offset">;

export interface SaveOptions {
  /** An earlier snapshot in the same bucket. What it holds is not sent again. */
  base?: Snapshot;
  /** Goes into the name of each new object, so that one who clears up can tell it from the old ones. */
  generation?: number;
  signal?: AbortSignal;
}

/** Stores a folder's files, folders and links. If they are as in `base`, it sends nothing and gives that. */
export async function saveSnapshot(
  bucket: Bucket,
  folder: LocalFolder,
  options: SaveOptions = {},
): Promise<Snapshot> {
  const { base, generation = 0, signal } = options;
  const entries = await entriesOf(folder);
  const files = filesOf(entries);
  const places = new Map<string, Place>(filesOf(base?.entries ?? []).map((file) => [file.hash, file]));
  const fresh = [...new Map(files.map((file) => [file.hash, file])).values()].filter(
    ({ hash }) => !places.has(hash),
  );

  await inParallel(fresh.filter(isLarge), async (file) => {
    const object = nameObject(generation, file.hash);
    await bucket.put(object, contentOf(folder, file), signal);
    places.set(file.hash, { object });
  });
  await inParallel(packsOf(fresh.filter((file) => !isLarge(file))), async (pack) => {
    const contents: Buffer[] = [];
    for (const file of pack) contents.push(await gather(contentOf(folder, file), file.size, file.path));
    const content = Buffer.concat(contents);
    const object = nameObject(generation, sha256(content));
    await bucket.put(object, content, signal);
    let offset = 0;
    for (const { hash, size } of pack) {
      places.set(hash, { object, offset });
      offset += size;
    }
  });

  for (const file of files) {
    const { object, offset } = places.get(file.hash) as Place;
    Object.assign(file, offset === undefined ? { object } : { object, offset });
  }
  folder.rememberHashes();
  if (base && isDeepStrictEqual(base.entries, entries)) return base;
  return { id: await writeManifest(bucket, entries, generation, signal), entries };
}

/** Its files have no object yet. Pipes, sockets and devices are left out. */
async function entriesOf(folder: LocalFolder): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const [path, stats] of await folder.list()) {
    const mode = stats.mode & 0o7777;
    if (stats.isDirectory()) {
      entries.push({ type: "folder", path, mode });
    } else if (stats.isSymbolicLink()) {
      entries.push({ type: "link", path, target: readlinkSync(folder.at(path), "latin1") });
    } else if (isWhiteout(stats)) {
      entries.push({ type: "whiteout", path });
    } else if (stats.isFile()) {
      const hash = await folder.hashOf(path, stats);
      const modifiedMs = Math.round(stats.mtimeMs);
      entries.push({ type: "file", path, mode, modifiedMs, size: stats.size, hash, object: "" });
    }
  }
  return entries;
}

function isLarge({ size }: FileEntry): boolean {
  return size > LIMITS.snapshotPackedFileBytes;
}

/** Small files share an object, since a request costs more than their bytes do. */
function packsOf(files: readonly FileEntry[]): FileEntry[][] {
  const packs: FileEntry[][] = [];
  let room = -1;
  for (const file of files) {
    if (file.size > room) {
      packs.push([]);
      room = LIMITS.snapshotPackBytes;
    }
    packs.at(-1)?.push(file);
    room -= file.size;
  }
  return packs;
}

function contentOf(folder: LocalFolder, file: FileEntry): Chunks {
  return unchanged(String(folder.at(file.path)), file, () => folder.read(file.path));
}

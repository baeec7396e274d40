import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type * as z from "zod";
import { fingerprint } from "../ids.ts";
import { buildId } from "../installation.ts";
import { LIMITS } from "../limits.ts";
import { privateFolder, writeStateFile } from "../state-files.ts";
import type { KeyPath } from "./document.ts";
import type { ConfigFile } from "./read.ts";
import { readBounded } from "./source-text.ts";

interface Memo<T> {
  /** All that the result depends on. */
  inputs: string;
  value: T;
  places: Record<string, string>;
}

/**
 * Reads a file that every command needs. Loading the parser and the schema takes a quarter of a short
 * command's time, so the result is remembered for as long as the file's bytes and Paddock's build are the same.
 */
export async function readRemembered<Schema extends z.ZodType>(
  home: string,
  kind: string,
  file: string,
  loadSchema: () => Promise<Schema>,
  bytes = readBounded(file, LIMITS.configFileBytes),
): Promise<ConfigFile<z.output<Schema>>> {
  const inputs = JSON.stringify([buildId(), file, bytes.toString("base64")]);
  const memoFile = join(home, "parsed", `${kind}-${fingerprint(file)}.json`);
  const memo = recall<z.output<Schema>>(memoFile);
  if (memo?.inputs === inputs) {
    return { value: memo.value, placeOf: (path) => memo.places[keyOf(path)] ?? file };
  }

  const { parseConfigFile } = await import("./read.ts");
  const parsed = parseConfigFile(file, bytes, await loadSchema());
  const places = Object.fromEntries(pathsIn(parsed.value).map((path) => [keyOf(path), parsed.placeOf(path)]));
  try {
    privateFolder(dirname(memoFile));
    writeStateFile(memoFile, JSON.stringify({ inputs, value: parsed.value, places }), { durable: false });
  } catch {
    // The next command will parse the file again.
  }
  return parsed;
}

function recall<T>(memoFile: string): Memo<T> | undefined {
  try {
    return JSON.parse(readFileSync(memoFile, "utf8"));
  } catch {
    return undefined;
  }
}

function keyOf(path: KeyPath): string {
  return JSON.stringify(path.map(String));
}

function pathsIn(value: unknown, path: KeyPath = []): KeyPath[] {
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, [...path, key]))];
}

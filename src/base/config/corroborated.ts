import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import type { ConfigFile } from "./read.ts";
import { readRemembered } from "./remembered.ts";

interface Source {
  file: string;
  bytes: Buffer;
  /** What the bytes say, before any schema. */
  written: unknown;
}

/**
 * Reads rules that bind the home's owner, who can edit what is remembered there. So that counts only where it
 * agrees with the source, and all that it saves is loading the schema.
 */
export async function readCorroborated<Schema extends z.ZodType>(
  home: string,
  kind: string,
  { file, bytes, written }: Source,
  loadSchema: () => Promise<Schema>,
): Promise<ConfigFile<z.output<Schema>>> {
  const remembered = await readRemembered(home, kind, file, loadSchema, bytes);
  if (isDeepStrictEqual(remembered.value, written)) return remembered;
  const { parseConfigFile } = await import("./read.ts");
  return parseConfigFile(file, bytes, await loadSchema());
}

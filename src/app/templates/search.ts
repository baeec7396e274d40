import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { plainName } from "../../base/config/fields.ts";
import { parseConfigFile, readConfigFile } from "../../base/config/read.ts";
import { downloadFile } from "../../base/download-file.ts";
import { errorMessage, PaddockError } from "../../base/errors.ts";
import { fingerprint } from "../../base/ids.ts";
import { LIMITS } from "../../base/limits.ts";
import { expandHome } from "../../base/paths.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { App } from "../app.ts";
import { gitSource } from "../workspaces/source.ts";
import { TEMPLATE_CACHE } from "./store.ts";

const indexSchema = z.object({
  templates: z.array(
    z.object({
      name: plainName,
      description: z.string().default(""),
      tags: z.array(z.string()).default([]),
      // Never a path, by which a stranger's index could name the user's own files.
      source: gitSource.shape.url,
      ref: gitSource.shape.ref,
    }),
  ),
});

export type IndexEntry = z.infer<typeof indexSchema>["templates"][number];

interface Reading {
  refresh?: boolean;
  signal: AbortSignal;
}

/** Those that have every word, with matches in the name first. */
export async function searchTemplates(
  app: App,
  typed: readonly string[],
  reading: Reading,
): Promise<IndexEntry[]> {
  const words = typed.flatMap((text) => text.toLowerCase().split(/\s+/));
  const hits = (text: string) => words.filter((word) => text.toLowerCase().includes(word)).length;
  return (await readIndex(app, reading))
    .filter(({ name, description, tags }) => hits([name, description, ...tags].join(" ")) === words.length)
    .sort((one, other) => hits(other.name) - hits(one.name) || one.name.localeCompare(other.name));
}

export async function readIndex(app: App, { refresh, signal }: Reading): Promise<IndexEntry[]> {
  const { host, config } = app;
  const place = config.template_index;
  const read = (file: string) => readConfigFile(file, indexSchema, LIMITS.templateIndexBytes).value.templates;
  if (place === undefined) {
    const remedy = "Set template_index in config.yaml to a JSON file or a URL.";
    throw new PaddockError("usage", "There is no index of templates.", remedy);
  }
  if (!/^https?:\/\//i.test(place) || !URL.canParse(place))
    return read(resolve(host.home, expandHome(place, host.userHome)));

  const url = new URL(place);
  const cache = join(host.home, TEMPLATE_CACHE, `index-${fingerprint(place)}.json`);
  const cachedAt = statSync(cache, { throwIfNoEntry: false })?.mtimeMs;
  if (!refresh && cachedAt && Date.now() - cachedAt < LIMITS.templateIndexAgeSeconds * 1000)
    return read(cache);
  const shown = url.origin + url.pathname;
  try {
    const bounds = { bytesMax: LIMITS.templateIndexBytes, seconds: LIMITS.templateIndexSeconds, signal };
    const bytes = await downloadFile(host.env, url, bounds);
    const { templates } = parseConfigFile(shown, bytes, indexSchema).value;
    privateFolder(dirname(cache));
    writeStateFile(cache, bytes);
    return templates;
  } catch (error) {
    if (signal.aborted) throw new PaddockError("cancelled", "Cancelled.", "Nothing was changed.");
    const message = `The index at ${shown} could not be read (${errorMessage(error)}).`;
    if (!cachedAt) throw new PaddockError("failed", message, "Check template_index in config.yaml.");
    app.warn(`${message} The copy of ${new Date(cachedAt).toISOString()} is used.`);
    return read(cache);
  }
}

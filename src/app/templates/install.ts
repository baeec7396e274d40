import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { plainName } from "../../base/config/fields.ts";
import { PaddockError } from "../../base/errors.ts";
import { userPath } from "../../base/host.ts";
import { removeLargeTree } from "../../base/state-files.ts";
import { copyEntries, type TreeFilter } from "../../templates/files.ts";
import { readTemplate, templateFileIn } from "../../templates/template.ts";
import { unpackArchive } from "../../workspace/archive/unpack.ts";
import { projectAt } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { cloneAs } from "../workspaces/clone.ts";
import { gitSource } from "../workspaces/source.ts";
import {
  destinationOf,
  requireApart,
  requireFree,
  sourcePath,
  type Written,
  writeTemplate,
} from "./destination.ts";
import { saidOf } from "./find.ts";
import { withScratch } from "./scratch.ts";
import { readIndex } from "./search.ts";
import { undeniedIn } from "./source.ts";

export interface InstallOptions {
  alias?: string;
  ref?: string;
  force?: boolean;
  signal: AbortSignal;
}

const REMOTE = /^[a-z][a-z\d+.-]*:\/\/|^[\w.-]+@[\w.-]+:/i;
/** What git, and the archivers of macOS, put beside the one folder. */
const CLUTTER = /^(\.git|\.DS_Store|__MACOSX|\._.*)$/;

/** From a folder, a tarball, a git URL or a name in the index. Nothing of the template runs. */
export async function installTemplate(app: App, typed: string, options: InstallOptions): Promise<Written> {
  const listed = await inIndex(app, typed, options.signal);
  const source = listed?.source ?? typed;
  const ref = options.ref ?? listed?.ref;
  const git = REMOTE.test(source) ? gitSourceOf(source, ref) : undefined;
  if (!git && ref !== undefined)
    throw new PaddockError("usage", "--ref is only for a git URL.", "Leave it out.");
  const path = git ? new URL(source).pathname : sourcePath(app.host, source);
  const ownName = basename(path).replace(/\.(git|tar|tgz|tar\.gz)$/, "");
  const destination = destinationOf(app.host, undefined, options.alias ?? listed?.name ?? ownName);
  const isFolder = !git && statSync(path).isDirectory();
  if (isFolder) requireApart(path, destination);
  requireFree(destination, options.force);
  const copyFrom = (folder: string, filter?: TreeFilter) => {
    const { entries } = readTemplate(folder, filter);
    return writeTemplate(destination, (draft) => copyEntries(folder, entries, draft));
  };
  if (isFolder) return copyFrom(path, await undeniedIn(app.host, path));

  return withScratch(app.host, async (folder) => {
    try {
      if (git) await cloneAs(app, undefined, { source: git, folder, signal: options.signal });
      else await unpackArchive(createReadStream(path, { signal: options.signal }), folder, { strip: 0 });
      return copyFrom(topOf(folder));
    } catch (error) {
      throw saidOf(basename(path), folder, error);
    } finally {
      await removeLargeTree(projectAt(app.host, folder).stateFolder);
    }
  });
}

async function inIndex(app: App, typed: string, signal: AbortSignal) {
  const mayBeListed = app.config.template_index && plainName.safeParse(typed).success;
  if (!mayBeListed || existsSync(userPath(app.host, typed))) return undefined;
  return (await readIndex(app, { signal })).find(({ name }) => name === typed);
}

function gitSourceOf(url: string, ref: string | undefined) {
  const { data, error } = gitSource.safeParse({ type: "git", url, ref });
  if (data) return data;
  const [issue] = error.issues;
  const what = issue?.path[0] === "ref" ? "--ref" : "The URL";
  throw new PaddockError(
    "usage",
    `${what} ${issue?.message}.`,
    "Correct it, or clone it yourself and install the folder.",
  );
}

/** Most archives wrap their files in one folder. */
function topOf(folder: string): string {
  const [only, ...others] = readdirSync(folder, { withFileTypes: true }).filter(
    ({ name }) => !CLUTTER.test(name),
  );
  return only?.isDirectory() && others.length === 0 && !templateFileIn(folder)
    ? join(folder, only.name)
    : folder;
}

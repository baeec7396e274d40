import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import * as z from "zod";
import { parseMarkdownFile } from "../../base/config/front-matter.ts";
import { badFile, readBounded } from "../../base/config/source-text.ts";
import { explain, ifReachable } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { resolveLinks } from "../../base/paths.ts";
import type { Project } from "../../workspace/project.ts";
import { rulesFor } from "../../workspace/survey.ts";
import type { App } from "../app.ts";
import { loadPolicy } from "../policy/load.ts";

/** One of the user's own commands: a message that is kept in a Markdown file. */
export interface SavedPrompt {
  name: string;
  description: string;
  hint: string | undefined;
  source: "yours" | "project";
  body: string;
}

export interface Search {
  app: App;
  project: Project;
  /** The names of the built-in commands. */
  taken: readonly string[];
  warn(message: string): void;
}

/** Other agents' commands have more keys, which mean nothing here. */
export const frontMatter = z.looseObject({
  description: z.string().optional(),
  "argument-hint": z.string().optional(),
});

const NAME = /^[\w.:-]{1,128}$/;
const DESCRIPTION_LENGTH_MAX = 100;

/** `git/commit.md` is the command `git:commit`. */
export function commandNameOf(path: string): string {
  return path.slice(0, -".md".length).replaceAll("/", ":");
}

/** The user's come first, so that a cloned project cannot put its own words behind a name that they know. */
export async function findSavedPrompts(search: Search): Promise<SavedPrompt[]> {
  const { app, project, taken, warn } = search;
  const found = new Map<string, SavedPrompt>();
  const addAll = (source: SavedPrompt["source"], folder: string, files: string[]) => {
    for (const file of files) {
      const name = commandNameOf(relative(folder, file));
      try {
        if (!NAME.test(name))
          throw badFile(file, "a name may have letters, digits, dots, dashes and underscores.");
        if (taken.includes(name) || found.has(name)) throw badFile(file, `there is a /${name} already.`);
        found.set(name, { name, source, ...readSaved(file) });
      } catch (error) {
        warn(`${explain(error).message} That command is left out.`);
      }
    }
  };
  const own = join(app.host.home, "commands");
  const shared = join(project.root, ".paddock/commands");
  addAll("yours", own, markdownFiles(own, warn));
  if (resolveLinks(shared) !== resolveLinks(own))
    addAll("project", shared, await readable(markdownFiles(shared, warn), search));
  return [...found.values()];
}

/** A project's files are read here on the host, where no sandbox hides what is denied or where a link leads. */
async function readable(files: string[], { app, project, warn }: Search): Promise<string[]> {
  if (files.length === 0) return [];
  const loaded = await loadPolicy(app, project).catch((error) => warn(explain(error).message));
  if (!loaded) return [];
  const rules = rulesFor(project.root, app.host, project, loaded.policy);
  return files.filter((file) => {
    if (resolveLinks(file) === file) return !rules.denies(relative(project.root, file));
    warn(`${file}: reached through a link. That command is left out.`);
    return false;
  });
}

function markdownFiles(top: string, warn: Search["warn"]): string[] {
  const files: string[] = [];
  const folders = [top];
  for (const folder of folders) {
    for (const entry of ifReachable(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      if (entry.name.startsWith(".")) continue;
      if (files.length + folders.length > LIMITS.savedPrompts) {
        warn(`${top} has over ${LIMITS.savedPrompts} commands and folders. The rest are left out.`);
        return files.sort();
      }
      if (entry.isDirectory()) folders.push(join(folder, entry.name));
      else if (/\.md$/i.test(entry.name)) files.push(join(folder, entry.name));
    }
  }
  return files.sort();
}

function readSaved(file: string): Pick<SavedPrompt, "description" | "hint" | "body"> {
  const { value, body } = parseMarkdownFile(file, readBounded(file, LIMITS.savedPromptBytes), frontMatter);
  if (body.trim() === "") throw badFile(file, "it has no text.");
  const [firstLine = ""] = (value.description ?? body.replace(/^#+ /, "")).split("\n", 1);
  return { description: firstLine.slice(0, DESCRIPTION_LENGTH_MAX), hint: value["argument-hint"], body };
}

/** What was typed after the name takes the place of `$ARGUMENTS`, and its words of `$1` to `$9`. If neither is there, it follows. */
export function promptOf({ body }: SavedPrompt, argument: string): string {
  const words = [...argument.matchAll(/"([^"]*)"|\S+/g)].map(([whole, quoted]) => quoted ?? whole);
  let isUsed = false;
  const filled = body.replace(/\$(?:ARGUMENTS\b|([1-9])(?![\d]|[.,]\d))/g, (_, position) => {
    isUsed = true;
    return position ? (words[position - 1] ?? "") : argument;
  });
  return isUsed || argument === "" ? filled : `${filled}\n\n${argument}`;
}

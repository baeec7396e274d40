import { existsSync } from "node:fs";
import { PaddockError } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { type Pin, replacePin, trustPlace } from "../../policy/trust.ts";
import { findProject } from "../../workspace/project.ts";
import type { App } from "../app.ts";
import { recordAlone, recordBefore } from "../audit/record.ts";
import type { FolderReview } from "../pinned/folder.ts";
import { type FoundPlugin, findPlugin, pluginsOf, type Scope } from "./find.ts";

const SCOPES = ["project", "user"] as const;

export interface PluginReview extends Pin, Pick<FolderReview, "changes"> {
  name: string;
  scope: Scope;
  status: FolderReview["status"];
  files: number;
}

/** One that is gone, or that cannot be pinned as it is. */
export interface UnusablePlugin extends Pick<PluginReview, "name" | "scope" | "file"> {
  status: "unusable";
  problem: string;
}

function placeOf(host: Host) {
  return trustPlace(host, findProject(host).root);
}

export function pluginNamed(host: Host, name: string, { user }: { user?: boolean }): FoundPlugin {
  return findPlugin(placeOf(host), user ? ["user"] : SCOPES, name);
}

export async function reviewPlugin({ name, scope, folder }: FoundPlugin): Promise<PluginReview> {
  const { entries, ...review } = await folder.review();
  return { name, scope, ...review, files: entries.filter(({ kind }) => kind !== "folder").length };
}

export async function listPlugins(host: Host): Promise<Array<PluginReview | UnusablePlugin>> {
  const listed: Array<PluginReview | UnusablePlugin> = [];
  for (const plugin of SCOPES.flatMap((scope) => pluginsOf(placeOf(host), scope))) {
    const { name, scope, folder } = plugin;
    try {
      listed.push(await reviewPlugin(plugin));
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      const problem = existsSync(folder.path) ? error.message : "It was removed since it was trusted.";
      listed.push({ name, scope, file: folder.path, status: "unusable", problem });
    }
  }
  return listed;
}

function entryAbout({ name, scope, folder }: FoundPlugin) {
  return { name, target: folder.path, project: scope === "project" ? folder.place.projectRoot : undefined };
}

/** Pins what was shown, whatever the folder holds by now. It is recorded first, so that no grant is unrecorded. */
export async function trustPlugin(
  app: App,
  plugin: FoundPlugin,
  { file, target, sha256 }: Pin,
): Promise<void> {
  await recordBefore(app, { kind: "plugin_trusted", ...entryAbout(plugin), details: { sha256 } });
  replacePin(plugin.folder.place, file, { file, target, sha256 });
  await plugin.folder.verifiedCopy();
}

/** Reads none of its files, so a broken one cannot prevent it. Says whether it was trusted. */
export async function revokePlugin(app: App, plugin: FoundPlugin): Promise<boolean> {
  const { folder } = plugin;
  const { pin } = folder;
  if (!pin) return false;
  replacePin(folder.place, folder.path, undefined);
  await recordAlone(app, { kind: "plugin_revoked", ...entryAbout(plugin), details: { sha256: pin.sha256 } });
  await folder.dropCopies();
  return true;
}

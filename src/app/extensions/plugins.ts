import { join } from "node:path";
import { type PluginSettings, settingsOf } from "../../agents/plugins.ts";
import { builtFile } from "../../base/installation.ts";
import { LIMITS } from "../../base/limits.ts";
import { isWithin } from "../../base/paths.ts";
import type { ToolAction } from "../../gate/action.ts";
import { grantsNetwork } from "../../policy/network/lists.ts";
import { matchesTool } from "../../policy/tool-rules.ts";
import { GUEST_FOLDER, hasOwnPaths, readOnly } from "../../sandbox/backend.ts";
import type { Extension, ExtensionContext } from "../../sessions/extension.ts";
import type { AnnexOrder } from "../../tools/annex.ts";
import { Plugin } from "../../tools/plugins/plugin.ts";
import { pluginTools } from "../../tools/plugins/tools.ts";
import type { Tool } from "../../tools/tool.ts";
import type { PinnedFolder } from "../pinned/folder.ts";
import { copyMounts, type Owner, projectOfAgent, requireOperator } from "../pinned/places.ts";
import { findPlugin, type Scope } from "../plugins/find.ts";
import { listingOf } from "../plugins/listings.ts";
import { scriptVariables } from "../secrets/variables.ts";
import type { Planning } from "./plan.ts";

const HOST = "plugin-host.cjs";
const PROGRAMS = [HOST, "plugin-resolver.cjs"];
const INSIDE = join(GUEST_FOLDER, "plugin");
/** An ES module that is loaded by `require` would import past the host's resolver. */
const NODE_FLAGS = ["--no-experimental-require-module"];

type Start = (context: ExtensionContext) => Promise<Tool[]>;

export async function planPlugins(planning: Planning): Promise<Extension | undefined> {
  const all = planning.agent.definition.plugins?.map(settingsOf) ?? [];
  if (all.length === 0) return undefined;
  requireOperator(planning, "plugins");
  const starts: Start[] = [];
  for (const settings of all) starts.push(await planPlugin(planning, settings));
  return {
    sharesWorkspace: all.some(({ workspace }) => workspace !== "none"),
    start: async (context) => ({ tools: (await Promise.all(starts.map((start) => start(context)))).flat() }),
  };
}

export function folderOfPlugin(owner: Owner, name: string): PinnedFolder {
  const place = projectOfAgent(owner);
  // What the user's own agent grants a plugin must not go to a project's that has taken its name.
  const isProjects = isWithin(join(place.projectRoot, ".paddock/agents"), owner.agent.file ?? "");
  const scopes: Scope[] = isProjects ? ["project", "user"] : ["user", "project"];
  return findPlugin(place, scopes, name).folder;
}

async function planPlugin(planning: Planning, settings: PluginSettings): Promise<Start> {
  const { app, project, prepared } = planning;
  const { name, workspace: access = "read_only", secrets = [], tools = ["*"] } = settings;
  const folder = folderOfPlugin(planning, name);
  const copy = await folder.verifiedCopy();
  const env = await scriptVariables(app, settings.env ?? {}, secrets);
  const programs = PROGRAMS.map((file) => readOnly(join(GUEST_FOLDER, file), builtFile(file)));
  const mounts = [...programs, ...copyMounts(planning, copy, INSIDE)];
  const args = hasOwnPaths(prepared.backend)
    ? [join(GUEST_FOLDER, HOST), INSIDE]
    : [builtFile(HOST), copy.path];
  const order: AnnexOrder = {
    name: `plugin ${folder.path}`,
    workspace: access,
    env,
    mounts,
    attached: "pipe",
    avoidsProjectPrograms: true,
  };

  return async (context) => {
    const { log, signal, workspace, openAnnex } = context;
    const plugin = new Plugin({
      name,
      argv: [process.execPath, ...NODE_FLAGS, ...args],
      open: () => openAnnex(order),
      requireTrust: () => folder.requireStillTrusted(copy),
      timeoutSeconds: settings.timeout_seconds ?? LIMITS.defaultPluginSeconds,
      log,
      signal,
    });
    const listing = await listingOf(plugin, copy, [settings, project.root], log.redactor);
    const offered = listing.filter((tool) => isAmong(tools, tool.name));
    const paths = access === "none" ? {} : { workspace: workspace.path, cwd: workspace.cwd };
    const isReadOnly = access !== "write" || workspace.mode === "read_only";
    return pluginTools(offered, {
      name,
      plugin,
      effectOf: (tool) => effectOf(tool, settings, context),
      context: { sessionId: log.sessionId, ...paths, readOnly: isReadOnly },
      log,
    });
  };
}

/** It follows from what the plugin's sandbox lets it do, never from what the plugin says. */
function effectOf(tool: string, settings: PluginSettings, context: ExtensionContext): ToolAction["effect"] {
  const { secrets = [], read_only_tools = [], workspace } = settings;
  const reachesOut = !context.workspace.sandboxed || grantsNetwork(context.policy);
  if (reachesOut && secrets.length > 0 && !isAmong(read_only_tools, tool)) return "acts";
  return reachesOut || workspace === "write" ? "runs" : "reads";
}

function isAmong(patterns: readonly string[], tool: string): boolean {
  return patterns.some((pattern) => matchesTool(pattern, tool));
}

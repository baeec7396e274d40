import * as z from "zod";
import { plainValue, seconds, section, variableName } from "../base/config/fields.ts";
import { LIMITS } from "../base/limits.ts";
import { toolPatterns, workspaceAccess } from "./extension-fields.ts";

/** With no two underscores in a row, `plugin__NAME__TOOL` can be read in one way only. */
export const pluginName = z
  .string()
  .regex(
    /^(?=.{1,32}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/,
    "must be up to 32 letters and digits, with single dashes or underscores between them",
  );

const settingsSchema = section({
  name: pluginName.describe("Its folder, in .paddock/plugins/ or in plugins/ of Paddock's home."),
  workspace: workspaceAccess.optional().describe("By default, read_only."),
  env: z.record(variableName, plainValue).optional().describe("Variables for this plugin alone."),
  secrets: z.array(variableName).optional().describe("Vault secrets, as variables of this plugin alone."),
  tools: toolPatterns.optional().describe("The only tools to offer, by the plugin's names. * is a wildcard."),
  read_only_tools: toolPatterns.optional().describe("The tools that you know to change nothing elsewhere."),
  timeout_seconds: seconds.optional().describe(`For a call. By default, ${LIMITS.defaultPluginSeconds}.`),
});

export type PluginSettings = z.infer<typeof settingsSchema>;

export function settingsOf(plugin: string | PluginSettings): PluginSettings {
  return typeof plugin === "string" ? { name: plugin } : plugin;
}

export const pluginsSchema = z
  .array(z.union([pluginName, settingsSchema]))
  .max(LIMITS.plugins)
  .refine(
    (all) => new Set(all.map((each) => settingsOf(each).name)).size === all.length,
    "names a plugin twice",
  );

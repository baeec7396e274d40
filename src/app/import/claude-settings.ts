import { dirname } from "node:path";
import * as z from "zod";
import { convertRule } from "./claude-rules.ts";
import { unconvertible } from "./ledger.ts";
import { importMount } from "./mounts.ts";
import { HOOKS_DIFFER, NO_SUCH_MODE } from "./reasons.ts";
import type { Scope, Verdict } from "./scope.ts";
import { textList } from "./shapes.ts";

const permissionsSchema = z.looseObject({
  allow: textList,
  ask: textList,
  deny: textList,
  defaultMode: z.string().optional(),
  additionalDirectories: textList,
});

const networkSchema = z.looseObject({ allowedDomains: textList, deniedDomains: textList });
const filesystemSchema = z.looseObject({ denyRead: textList, denyWrite: textList });
const sandboxSchema = z.looseObject({
  enabled: z.unknown().optional(),
  network: networkSchema.optional(),
  filesystem: filesystemSchema.optional(),
});

const settingsSchema = z.looseObject({
  permissions: permissionsSchema.optional(),
  sandbox: sandboxSchema.optional(),
  hooks: z.record(z.string(), z.unknown()).optional(),
  disabledMcpjsonServers: textList,
});

/** The events at which a hook can stop a call or a prompt. */
const GUARDING_HOOKS = ["PreToolUse", "PermissionRequest", "UserPromptSubmit"];

/** Gives the servers of `.mcp.json` that the file switches off. */
export function importClaudeSettings(scope: Scope, source: string): string[] {
  const { ledger } = scope;
  const settings = scope.reader.settings(source, settingsSchema);
  if (!settings) return [];
  const { permissions = {}, sandbox = {}, hooks = {} } = settings;
  for (const verdict of ["deny", "ask", "allow"] as const) {
    for (const rule of permissions[verdict] ?? []) importRule(scope, source, verdict, rule);
  }
  if (permissions.defaultMode) importMode(scope, source, permissions.defaultMode);
  for (const path of permissions.additionalDirectories ?? []) importMount(scope, source, path);
  importSandbox(scope, source, sandbox);
  for (const event of Object.keys(hooks)) {
    ledger.skip({ source, item: `hooks.${event}`, restricts: GUARDING_HOOKS.includes(event) }, HOOKS_DIFFER);
  }
  ledger.skipOthers(source, "permissions: ", permissions, permissionsSchema.shape, true);
  ledger.skipOthers(source, "", settings, settingsSchema.shape);
  return settings.disabledMcpjsonServers ?? [];
}

export function importRule(scope: Scope, source: string, verdict: Verdict, rule: string): void {
  scope.ledger.record({ source, item: `${verdict} ${rule}`, restricts: verdict !== "allow" }, () => {
    const { key, rules } = convertRule(rule, verdict, scope.kind === "user" ? dirname(source) : undefined);
    return scope.addRules(key, rules);
  });
}

function importMode(scope: Scope, source: string, mode: string): void {
  const restricts = mode !== "bypassPermissions";
  scope.ledger.record({ source, item: `defaultMode ${mode}`, restricts }, () => {
    if (mode === "default") return scope.setDefault("ask");
    if (mode === "acceptEdits") return scope.setDefault("ask", ["write_file", "edit_file"]);
    if (mode === "dontAsk") return scope.setDefault("deny");
    if (mode === "plan") throw unconvertible("Plan mode is chosen for a run, with --plan or /plan.");
    throw unconvertible(restricts ? NO_SUCH_MODE : "Deny and ask rules always hold in Paddock.");
  });
}

function importSandbox(scope: Scope, source: string, sandbox: z.infer<typeof sandboxSchema>): void {
  const { ledger } = scope;
  const { network = {}, filesystem = {} } = sandbox;
  const lists = [
    ["allowedDomains", network.allowedDomains, "network", "allow"],
    ["deniedDomains", network.deniedDomains, "network", "deny"],
    ["denyRead", filesystem.denyRead, "files", "deny"],
    ["denyWrite", filesystem.denyWrite, "files", "read_only"],
  ] as const;
  for (const [name, values = [], section, list] of lists) {
    for (const value of values) {
      const item = { source, item: `${name} ${value}`, restricts: list !== "allow" };
      ledger.record(item, () => scope.addRules([section, list], [value.replace(/^\/\//, "/")]));
    }
  }
  ledger.skipOthers(source, "sandbox: ", sandbox, sandboxSchema.shape);
  ledger.skipOthers(source, "sandbox.network: ", network, networkSchema.shape);
  ledger.skipOthers(source, "sandbox.filesystem: ", filesystem, filesystemSchema.shape);
}

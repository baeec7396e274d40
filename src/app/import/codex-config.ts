import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { expandHome } from "../../base/paths.ts";
import { importCodexServer } from "./codex-servers.ts";
import { unconvertible } from "./ledger.ts";
import { importMount } from "./mounts.ts";
import { isThere } from "./reader.ts";
import { HOOKS_DIFFER, MODELS_DIFFER, NO_SUCH_MODE, NO_SUCH_SETTING } from "./reasons.ts";
import type { Scope } from "./scope.ts";
import type { Servers } from "./servers.ts";
import { textList } from "./shapes.ts";
import { addSubagent } from "./subagents.ts";

const table = z.record(z.string(), z.unknown()).optional();

/** Each can restrict, in a way that is not converted. */
const RESTRICTING_KEYS = ["hooks", "permissions", "default_permissions", "profile"] as const;

const SANDBOX_MODES = ["read-only", "workspace-write", "danger-full-access"];
/** Under these, as in Paddock, what stays inside the sandbox runs unasked. */
const UNASKING_POLICIES: unknown[] = [undefined, "on-request", "on-failure", "never"];

const configSchema = z.looseObject({
  approval_policy: z.unknown().optional(),
  sandbox_mode: z.string().optional(),
  sandbox_workspace_write: z
    .object({ writable_roots: textList, network_access: z.boolean().optional() })
    .optional(),
  mcp_servers: table,
  agents: table,
});

const roleSchema = z.object({ description: z.string().optional(), config_file: z.string().optional() });

const agentSchema = z.looseObject({
  name: z.string().optional(),
  description: z.string().optional(),
  developer_instructions: z.string().optional(),
  // One that is misspelt must not make a writer of a reader.
  sandbox_mode: z.enum(SANDBOX_MODES).optional(),
  model: z.string().optional(),
});

export function importCodexConfig(scope: Scope, servers: Servers, folder: string): void {
  const { ledger, reader } = scope;
  const source = join(folder, "config.toml");
  const config = reader.settings(source, configSchema) ?? {};
  importApprovals(scope, source, config);
  for (const [name, entry] of Object.entries(config.mcp_servers ?? {})) {
    importCodexServer(scope, servers, source, name, entry);
  }
  importAgents(scope, source, config.agents);

  for (const key of RESTRICTING_KEYS.filter((each) => each in config)) {
    ledger.skip(
      { source, item: key, restricts: true },
      key === "hooks" ? HOOKS_DIFFER : "Profiles are not converted.",
    );
    delete config[key];
  }
  ledger.skipOthers(source, "", config, configSchema.shape);
  const hooks = join(folder, "hooks.json");
  if (isThere(hooks)) ledger.skip({ source: hooks, item: "hooks", restricts: true }, HOOKS_DIFFER);
}

function importApprovals(scope: Scope, source: string, config: z.infer<typeof configSchema>): void {
  const { ledger } = scope;
  const { approval_policy, sandbox_mode, sandbox_workspace_write: sandbox = {} } = config;
  if (approval_policy === "untrusted") {
    ledger.record({ source, item: "approval_policy untrusted", restricts: true }, () =>
      scope.setDefault("ask"),
    );
  } else if (!UNASKING_POLICIES.includes(approval_policy)) {
    ledger.skip({ source, item: "approval_policy", restricts: true }, NO_SUCH_MODE);
  }
  const mode = { source, item: `sandbox_mode ${sandbox_mode}` };
  if (sandbox_mode !== undefined && !SANDBOX_MODES.includes(sandbox_mode))
    ledger.skip({ ...mode, restricts: true }, NO_SUCH_MODE);
  if (sandbox_mode === "read-only") {
    ledger.skip({ ...mode, restricts: true }, "Changes are staged for review. For none at all, pass --plan.");
  }
  if (sandbox_mode === "danger-full-access") ledger.skip(mode, "No file can switch the sandbox off.");
  if (sandbox.network_access) {
    ledger.skip({ source, item: "network_access" }, "Name the hosts that are needed in network.allow.");
  }
  for (const path of sandbox.writable_roots ?? []) importMount(scope, source, path);
}

function importAgents(scope: Scope, source: string, roles: Record<string, unknown> = {}): void {
  const folder = join(dirname(source), "agents");
  const files = new Set(scope.reader.list(folder, ".toml").map((path) => join(folder, path)));
  for (const [name, entry] of Object.entries(roles)) {
    const role = roleSchema.safeParse(entry).data;
    const written = role?.config_file && expandHome(role.config_file, scope.host.userHome);
    const file = written ? resolve(dirname(source), written) : undefined;
    if (file) files.delete(file);
    if (role) importAgent(scope, file, { source, name, description: role.description });
    else scope.ledger.skip({ source, item: `agents.${name}` }, NO_SUCH_SETTING);
  }
  for (const file of files) importAgent(scope, file, { source: file, name: basename(file, ".toml") });
}

interface Role {
  source: string;
  name: string;
  description?: string;
}

function importAgent(scope: Scope, file: string | undefined, role: Role): void {
  const { ledger } = scope;
  const source = file ?? role.source;
  ledger.record({ source, item: `agent ${role.name}` }, () => {
    const agent = file === undefined ? {} : scope.reader.settings(file, agentSchema);
    if (!agent) throw unconvertible("Its file is missing, empty or broken.");
    const changed = addSubagent(scope, agent.name ?? role.name, {
      description: agent.description ?? role.description,
      instructions: agent.developer_instructions,
      mode: agent.sandbox_mode === "read-only" ? "read_only" : undefined,
    });
    if (agent.model) ledger.skip({ source, item: `model ${agent.model}` }, MODELS_DIFFER);
    const restricts = ["approval_policy", ...RESTRICTING_KEYS].some((key) => key in agent);
    ledger.skipOthers(source, "", agent, agentSchema.shape, restricts);
    return changed;
  });
}

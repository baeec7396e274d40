import { SANDBOX_OPERATIONS as ROUTES } from "../../app/api/sandboxes.ts";
import { Keepers } from "../../app/keeper/keepers.ts";
import { variablesOf } from "../../app/secrets/variables.ts";
import { userPath } from "../../base/host.ts";
import { publishedUrl } from "../../base/published.ts";
import type { CommandContext } from "../context.ts";
import { EXIT_CODES } from "../exit-codes.ts";
import { named } from "../terminal.ts";
import { localTime } from "../views/format.ts";
import { reviewSteps, showNext } from "../views/staged.ts";
import { showTable } from "../views/table.ts";

interface Flags {
  json?: boolean;
}

interface CreateFlags extends Flags {
  workspace?: string;
  template?: string;
  ttl?: number;
  publish?: number[];
  env?: string[];
}

export function keepersOf({ host, warn, signal }: CommandContext): Keepers {
  return new Keepers(host, warn, signal);
}

export async function create(context: CommandContext, flags: CreateFlags): Promise<number> {
  const { host, terminal } = context;
  const sandbox = await keepersOf(context).create({
    workspace: flags.workspace === undefined ? undefined : userPath(host, flags.workspace),
    template: flags.template,
    ttl_seconds: flags.ttl,
    ports: flags.publish,
    env: variablesOf(host, flags.env ?? []),
  });
  if (flags.json) {
    terminal.out.json(sandbox);
    return 0;
  }
  // Only the id goes to stdout, so that a script can capture it.
  for (const { port, host_port } of sandbox.ports)
    terminal.err.line(`Port ${port} is at ${publishedUrl(host_port)}`);
  terminal.err.line(`This sandbox lives until ${localTime(sandbox.expires_at)}.`);
  terminal.out.line(sandbox.id);
  return 0;
}

export async function list(context: CommandContext, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const sandboxes = await keepersOf(context).list();
  if (flags.json) out.json(sandboxes);
  else if (sandboxes.length === 0)
    out.line("There are no sandboxes. Start one with `paddock sandbox create`.");
  else {
    showTable(out, sandboxes, [
      ["ID", ({ id }) => id],
      ["EXPIRES", ({ expires_at }) => localTime(expires_at)],
      ["TEMPLATE", ({ template }) => template ?? ""],
      ["PORTS", ({ ports }) => ports.map(({ port, host_port }) => `${host_port}:${port}`).join(",")],
      ["WORKSPACE", ({ workspace }) => workspace ?? ""],
    ]);
  }
  return 0;
}

export async function extend(
  context: CommandContext,
  id: string,
  ttl: number,
  flags: Flags,
): Promise<number> {
  const sandbox = await keepersOf(context).call(id, ROUTES.extendSandbox, { body: { ttl_seconds: ttl } });
  if (flags.json) context.terminal.out.json(sandbox);
  else context.terminal.out.line(`${id} lives until ${localTime(sandbox.expires_at)}.`);
  return 0;
}

export async function kill(context: CommandContext, id: string, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const keepers = keepersOf(context);
  const { workspace } = await keepers.call(id, ROUTES.getSandbox);
  await keepers.call(id, ROUTES.killSandbox);
  if (flags.json) out.json({ id, killed: true });
  else out.line(`${id} has ended.`);
  if (workspace && !flags.json) showNext(out, reviewSteps({ id, trust: undefined }));
  return 0;
}

export async function diff(context: CommandContext, id: string, flags: Flags): Promise<number> {
  const { out } = context.terminal;
  const changes = await keepersOf(context).call(id, ROUTES.getSandboxDiff);
  if (flags.json) {
    out.json(changes);
    return 0;
  }
  if (changes.files.length === 0) out.line("Nothing has changed.");
  for (const { kind, path, hunks } of changes.files) {
    out.line(`${kind} `, named(path, "bold"));
    for (const { text } of hunks) out.line(text.trimEnd());
  }
  return 0;
}

export async function run(context: CommandContext, id: string, prompt: string, { json, ...terms }: Flags) {
  const { terminal } = context;
  const result = await keepersOf(context).call(id, ROUTES.runSandboxAgent, { body: { ...terms, prompt } });
  if (json) terminal.out.json(result);
  else if (result.text) terminal.out.line(result.text);
  if (result.error) terminal.problem(result.error);
  return result.status === "completed" ? 0 : EXIT_CODES[result.status];
}

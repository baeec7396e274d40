import { withApp, withAppForRescue } from "../../app/app.ts";
import {
  listPlugins,
  type PluginReview,
  pluginNamed,
  reviewPlugin,
  revokePlugin,
  trustPlugin,
  type UnusablePlugin,
} from "../../app/plugins/manage.ts";
import { count, listSome } from "../../base/wording.ts";
import type { CommandContext } from "../context.ts";
import { declinedCode } from "../exit-codes.ts";
import { named, type Output } from "../terminal.ts";
import { STATUSES } from "../views/policy.ts";
import { agreesToTrust } from "./trust.ts";

interface PluginFlags {
  yes?: boolean;
  user?: boolean;
  json?: boolean;
}

const CHANGES_SHOWN = 20;

export async function list({ host, terminal: { out } }: CommandContext, flags: PluginFlags): Promise<number> {
  const plugins = await listPlugins(host);
  if (flags.json) out.json({ plugins });
  else if (plugins.length > 0) for (const plugin of plugins) show(out, plugin);
  else out.line("There are no plugins. Each is a folder in .paddock/plugins/ or ~/.paddock/plugins/.");
  return 0;
}

export async function trust(context: CommandContext, name: string, flags: PluginFlags): Promise<number> {
  const { host, terminal, warn } = context;
  const say = (text: string) => flags.json || terminal.out.line(text);
  const plugin = pluginNamed(host, name, flags);
  let review = await reviewPlugin(plugin);
  if (!flags.json) show(terminal.out, review);
  if (review.status === "trusted") say("It is already trusted.");
  else if (await agreesToTrust(context, flags, "Trust this code?")) {
    await withApp(host, warn, (app) => trustPlugin(app, plugin, review));
    review = { ...review, status: "trusted" };
    say("Trusted. If any of its files changes, it is refused until you trust it again.");
  }
  if (flags.json) terminal.out.json(review);
  return review.status === "trusted" ? 0 : declinedCode(context);
}

export async function revoke(context: CommandContext, name: string, flags: PluginFlags): Promise<number> {
  const { host, terminal, warn } = context;
  const plugin = pluginNamed(host, name, flags);
  const revoked = await withAppForRescue(host, warn, (app) => revokePlugin(app, plugin));
  const { path } = plugin.folder;
  if (flags.json) terminal.out.json({ name, scope: plugin.scope, file: path, revoked });
  else terminal.out.line(named(path), revoked ? " is no longer trusted." : " was not trusted.");
  return 0;
}

function show(out: Output, plugin: PluginReview | UnusablePlugin): void {
  const status = plugin.status === "unusable" ? "unusable" : STATUSES[plugin.status];
  out.line(named(plugin.name, "bold"), ` (${plugin.scope}): ${status}`);
  if (plugin.status === "unusable") {
    out.line("  ", named(plugin.problem));
    return;
  }
  const link = plugin.target === plugin.file ? "" : ` (a link to ${plugin.target})`;
  out.line(`  ${count(plugin.files, "file")} in `, named(plugin.file + link));
  if (plugin.changes.length > 0) out.line("  ", named(listSome(plugin.changes, CHANGES_SHOWN)));
}

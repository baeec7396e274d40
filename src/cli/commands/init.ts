import { type InitOptions, writeStarter } from "../../app/policy/init.ts";
import { PaddockError } from "../../base/errors.ts";
import type { CommandContext } from "../context.ts";
import { named } from "../terminal.ts";
import { showImport } from "../views/import.ts";
import type { TemplateInitFlags } from "./template-init.ts";

export async function init(
  context: CommandContext,
  flags: InitOptions & TemplateInitFlags & { import?: boolean; github?: boolean },
): Promise<number> {
  if (flags.adopt !== undefined)
    return (await import("./template-init.ts")).initTemplate(context, undefined, flags);
  if (flags.runtime || flags.model || flags.agent) {
    throw new PaddockError("usage", "--runtime, --model and --agent are only for --adopt.", "Add --adopt.");
  }
  const { host, terminal } = context;
  const { out } = terminal;
  if (flags.import) {
    const { importSettings } = await import("../../app/import/import.ts");
    const imported = await importSettings(host, flags);
    if (flags.json) out.json(imported);
    else showImport(out, imported);
    return 0;
  }
  if (flags.dryRun)
    throw new PaddockError("usage", "--dry-run is only for --import and --adopt.", "Add one of them.");
  if (flags.github) return initGitHub(context, flags);
  const report = await writeStarter(host, flags);
  if (flags.json) {
    out.json(report);
    return 0;
  }
  out.line("Wrote ", named(report.file, "bold"), ", with a schema for editors beside it.");
  for (const { tool, hosts } of report.registries) {
    out.line(`  ${tool}: ${hosts.join(", ") || "your settings name no registry"}`);
  }
  if (flags.user) out.line("It holds at once, in all your projects.");
  else
    out.line(
      "Its restrictions hold at once. Its grants, such as hosts, hold once you have run `paddock trust`.",
    );
  if (report.importable.length > 0) {
    out.line("Claude Code's or Codex's settings are here too. `paddock init --import` converts them.");
  }
  return 0;
}

async function initGitHub(
  { host, terminal: { out } }: CommandContext,
  flags: InitOptions & { json?: boolean },
) {
  const file = (await import("../../app/ci/github.ts")).writeGitHubWorkflow(host, flags);
  if (flags.json) {
    out.json({ file });
    return 0;
  }
  out.line("Wrote ", named(file, "bold"), ". In the repository's settings for Actions:");
  out.line("  Add the secret ANTHROPIC_API_KEY.");
  out.line(
    "  Set the variables PADDOCK_PACKAGE_URL and PADDOCK_PACKAGE_SHA256 to your `npm pack` of Paddock.",
  );
  out.line("  Set the variable PADDOCK_TRUST to the hash that `paddock trust` prints, if it prints one.");
  out.line("  Allow Actions to create pull requests.");
  out.line('Then give an issue the label "paddock".');
  return 0;
}

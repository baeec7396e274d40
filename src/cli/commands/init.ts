import { type InitOptions, writeStarter } from "../../app/policy/init.ts";
import type { CommandContext } from "../context.ts";
import { named } from "../terminal.ts";

export async function init(
  { host, terminal }: CommandContext,
  flags: InitOptions & { json?: boolean },
): Promise<number> {
  const { out } = terminal;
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
  return 0;
}

import { Argument, type Command, Option } from "commander";
import { examples, JSON_FLAG, type Perform, POLICY_FLAG, TRUST_FLAG } from "./common.ts";
import { addSharedPolicy } from "./shared-policy.ts";
import { withAdoptFlags } from "./templates.ts";

function withLayerFlags(command: Command, ...usage: string[]): Command {
  return command
    .option(...POLICY_FLAG)
    .option(...TRUST_FLAG)
    .option("--agent <name|path>", "as for a run of this agent")
    .option(...JSON_FLAG)
    .addHelpText("after", examples(...usage));
}

export function addPolicy(program: Command, perform: Perform): void {
  const commands = () => import("../commands/policy.ts");
  const init = program
    .command("init")
    .description("write a starter policy that suits this project, or import other agents' settings")
    .option("--user", "write your own policy, for all projects")
    .option("--force", "replace what is there")
    .addOption(new Option("--import", "convert Claude Code's and Codex's settings").conflicts("force"))
    .addOption(
      new Option(
        "--github",
        "write a GitHub Actions workflow that takes an issue to a pull request",
      ).conflicts(["user", "import", "adopt"]),
    );
  withAdoptFlags(init, ["import"])
    .option("--dry-run", "with --import or --adopt: only say what would be written")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock init",
        "paddock init --user",
        "paddock init --import --dry-run",
        "paddock init --github",
      ),
    )
    .action((flags) =>
      perform(async (context) => (await import("../commands/init.ts")).init(context, flags)),
    );
  program
    .command("trust")
    .description("show what this project's files would grant, and pin them")
    .option("-y, --yes", "trust them without asking")
    .addOption(new Option("--revoke", "stop trusting this project").conflicts("yes"))
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock trust", "paddock trust --yes --json", "paddock trust --revoke"))
    .action((flags) =>
      perform(async (context) => (await import("../commands/trust.ts")).trust(context, flags)),
    );

  const policy = program
    .command("policy")
    .description("check the policy, explain a decision, suggest rules, or sign one to share")
    .addHelpText("after", examples("paddock policy check", "paddock policy explain 'shell(git push)'"));
  withLayerFlags(policy.command("check"), "paddock policy check --agent fixer")
    .description("read every layer, and show the rules in force")
    .argument("[files...]", "further policy files, as with --policy")
    .action((files, flags) => perform(async (context) => (await commands()).check(context, files, flags)));
  withLayerFlags(
    policy.command("explain"),
    "paddock policy explain 'shell(cd app && git push origin)'",
    "paddock policy explain read_file .env",
    "paddock policy explain https://example.com/page",
    "paddock policy explain model anthropic/claude-sonnet-4-5",
  )
    .description("say which rule decides an action")
    .argument("<action...>", "TOOL TARGET, network HOST[:PORT], model NAME, runtime NAME, or a URL")
    // So that `explain shell git push --force` needs no quotes.
    .allowUnknownOption()
    .action((words, flags) => perform(async (context) => (await commands()).explain(context, words, flags)));
  withLayerFlags(policy.command("suggest"), "paddock policy suggest")
    .description("print the rules that would lift a session's denials")
    .argument("[session]", "its id, or the start of it; by default this project's latest")
    .action((id, flags) => perform(async (context) => (await commands()).suggest(context, id, flags)));
  policy
    .command("schema")
    .description("print a file's JSON Schema, for an editor")
    .addArgument(
      new Argument("[file]", "the kind of file")
        .choices(["policy", "config", "agent", "workflow", "template"])
        .default("policy"),
    )
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock policy schema agent > agent.schema.json"))
    .action((kind) => perform(async (context) => (await commands()).schema(context, kind)));
  addSharedPolicy(policy, perform);
}

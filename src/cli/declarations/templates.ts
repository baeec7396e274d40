import { type Command, Option } from "commander";
import { AGENT_RUNTIMES } from "../../policy/model-rules.ts";
import { examples, JSON_FLAG, type Perform, POLICY_FLAG, TRUST_FLAG } from "./common.ts";

const FORCE_FLAG = ["--force", "replace the one that is there, and keep a backup"] as const;

/** Those that `init` and `template init` share. */
export function withAdoptFlags(command: Command, conflicts: string[]): Command {
  const adopt = new Option("--adopt <dir>", "have an agent study a project and write its template");
  return command
    .addOption(adopt.conflicts(conflicts))
    .addOption(new Option("--runtime <name>", "the agent that writes the template").choices(AGENT_RUNTIMES))
    .option("--model <provider/model>", "its model, or an alias")
    .option("--agent <name|path>", "its agent file")
    .option("-y, --yes", "write its template without asking");
}

export function addTemplates(program: Command, perform: Perform): void {
  const commands = () => import("../commands/templates.ts");
  const template = program
    .command("template")
    .description("write, build and install what sandboxes start from")
    .addHelpText("after", examples("paddock template list", "paddock template init --adopt ."));
  const init = template
    .command("init")
    .description("write a template: blank, from a folder, or by an agent")
    .argument("[name]", "with --adopt, the folder's by default")
    .option("--from <dir|starter>", "copy a folder, or the starter node or python")
    .addOption(
      new Option("--describe <text>", "have an agent write it, and ask what is unclear").conflicts("from"),
    );
  withAdoptFlags(init, ["from", "describe"])
    .option("--dry-run", "only show the agent's template")
    .option("--user", "make it your own, for all projects")
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock template init web --from node",
        'paddock template init data --describe "pandas and pytest"',
        "paddock template init --adopt . --dry-run",
      ),
    )
    .action((name, flags) =>
      perform(async (context) =>
        (await import("../commands/template-init.ts")).initTemplate(context, name, flags),
      ),
    );
  template
    .command("build")
    .description("run a template's set-up in a sandbox, unless it is unchanged")
    .argument("<name>", "the template")
    .option("--force", "build it again even so")
    .option(...POLICY_FLAG)
    .option(...TRUST_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock template build web"))
    .action((name, flags) => perform(async (context) => (await commands()).build(context, name, flags)));
  template
    .command("install")
    .description("add a template to your own")
    .argument("<source>", "a folder, a tarball, a git URL or a name in the index")
    .option("--alias <name>", "the name to give it")
    .option("--ref <ref>", "with a git URL: a branch, a tag or a commit")
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock template install ./web.tar.gz --alias web"))
    .action((source, flags) =>
      perform(async (context) => (await commands()).install(context, source, flags)),
    );
  template
    .command("search")
    .description("search the index that config.yaml names")
    .argument("[words...]", "in a name, a description or a tag")
    .option("--refresh", "fetch the index even if the cached one is recent")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock template search python"))
    .action((words, flags) => perform(async (context) => (await commands()).search(context, words, flags)));
  template
    .command("list")
    .description("list the project's templates, your own and the starters")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock template list --json"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  template
    .command("rm")
    .description("remove one of your templates, or the builds of a project's")
    .argument("<name>", "the template")
    .option("--user", "your own, where the project has one of that name too")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock template rm web"))
    .action((name, flags) => perform(async (context) => (await commands()).remove(context, name, flags)));
}

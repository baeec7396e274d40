import { type Command, Option } from "commander";
import { hunkNumbers } from "../flag-values.ts";
import { ACCEPT_FLAG, examples, JSON_FLAG, type Perform } from "./common.ts";

const ID_ARGUMENT = ["[id]", "the session, needed when several have changes"] as const;

export function addReview(program: Command, perform: Perform): void {
  const commands = () => import("../commands/review.ts");
  program
    .command("diff")
    .description("show the staged changes, with their hunks numbered")
    .argument(...ID_ARGUMENT)
    .addOption(new Option("--patch", "print a patch that `git apply` takes").conflicts("json"))
    .addOption(new Option("--impact", "also show what the changes may break").conflicts("patch"))
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock diff", "paddock diff --patch > fix.patch"))
    .action((id, flags) => perform(async (context) => (await commands()).diff(context, id, flags)));
  program
    .command("apply")
    .description("write staged changes to the project; at a terminal, hunk by hunk")
    .argument(...ID_ARGUMENT)
    .option("--hunks <numbers>", "only these hunks, such as 1,3,5-7", hunkNumbers)
    .addOption(new Option("-a, --all", "every hunk, without asking").conflicts("hunks"))
    .option("--merge", "join the changes with edits that you made meanwhile")
    .addOption(
      new Option("--branch <name>", "put them on a new git branch, and leave your files alone").conflicts(
        "merge",
      ),
    )
    .option(...ACCEPT_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock apply --hunks 1,3",
        "paddock apply --all --accept .github/workflows/ci.yml",
        "paddock apply --all --branch fix/login",
      ),
    )
    .action((id, flags) => perform(async (context) => (await commands()).apply(context, id, flags)));
  program
    .command("discard")
    .description("drop the staged changes")
    .argument(...ID_ARGUMENT)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock discard"))
    .action((id, flags) => perform(async (context) => (await commands()).discard(context, id, flags)));
  program
    .command("undo")
    .description("take the last apply back out of the project, and stage it again")
    .argument("[id]", "the session; by default the one applied last")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock undo"))
    .action((id, flags) => perform(async (context) => (await commands()).undo(context, id, flags)));
}

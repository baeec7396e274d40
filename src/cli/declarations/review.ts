import { type Command, Option } from "commander";
import { hunkNumbers, issueNumbers } from "../flag-values.ts";
import { ACCEPT_FLAG, examples, JSON_FLAG, type Perform, TRUST_FLAG } from "./common.ts";

const ID_ARGUMENT = ["[id]", "the session, needed when several have changes"] as const;

export function addReview(program: Command, perform: Perform): void {
  const commands = () => import("../commands/review.ts");
  program
    .command("diff")
    .description("show the staged changes, with their hunks numbered")
    .argument(...ID_ARGUMENT)
    .addOption(new Option("--patch", "print a patch that `git apply` takes").conflicts("json"))
    .addOption(new Option("--impact", "also show what the changes may break").conflicts("patch"))
    .option(...TRUST_FLAG)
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
    .addOption(new Option("--pr", "also push that branch, and open a pull request").conflicts("merge"))
    .option("--title <text>", "with --pr: its title; by default the task's first line")
    .option("--summary <text>", "with --pr: its summary, in place of the agent's last answer")
    .option("--base <branch>", "with --pr: the branch to merge into")
    .option("--remote <name>", "with --pr: the remote to push to")
    .option("--base-remote <name>", "with --pr, from a fork: the remote that gets it")
    .option("--draft", "with --pr: open it as a draft")
    .option("--closes <issues>", "with --pr: the issues that merging it closes, such as 42,43", issueNumbers)
    .option("--refs <issues>", "with --pr: issues that it only names", issueNumbers)
    .option(...ACCEPT_FLAG)
    .option(...TRUST_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock apply --hunks 1,3",
        "paddock apply --all --accept .github/workflows/ci.yml",
        "paddock apply --all --branch fix/login",
        'paddock apply --all --pr --draft --title "Fix the login" --closes 42',
        "paddock apply --all --pr --remote origin --base-remote upstream --base main",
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
    .option(...TRUST_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock undo"))
    .action((id, flags) => perform(async (context) => (await commands()).undo(context, id, flags)));
}

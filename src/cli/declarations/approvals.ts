import type { Command } from "commander";
import { repeated } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

const ID_ARGUMENT = ["<id>", "the approval"] as const;

export function addApprovals(program: Command, perform: Perform): void {
  const commands = () => import("../commands/approvals.ts");
  const approvals = program
    .command("approvals")
    .description("answer the questions that runs are waiting on")
    .addHelpText("after", examples("paddock approvals list", "paddock approvals approve ID"));
  approvals
    .command("list")
    .description("list the open questions of every project")
    .option("--all", "the answered and expired ones too")
    .option("--session <id>", "only this session's, or this run's")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock approvals list --all"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  approvals
    .command("show")
    .description("show the exact call that a question is about")
    .argument(...ID_ARGUMENT)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock approvals show ID"))
    .action((id, flags) => perform(async (context) => (await commands()).show(context, id, flags)));
  approvals
    .command("approve")
    .description("allow that one call or connection, or say yes to a workflow")
    .argument(...ID_ARGUMENT)
    .option("--reason <text>", "why; a workflow's human step gets it")
    .option("--session", "allow it for the rest of the session")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock approvals approve ID", "paddock approvals approve ID --session"))
    .action((id, flags) => perform(async (context) => (await commands()).approve(context, id, flags)));
  approvals
    .command("answer")
    .description("answer a frame, on the terminal or with flags")
    .argument("<id>", "the frame")
    .option("--action <action>", "the button to press")
    .option("--value <name=value>", "a field's value; true or false for a checkbox (repeatable)", repeated)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock approvals answer ID --action deploy --value region=eu"))
    .action((id, flags) =>
      perform(async (context) =>
        (await import("../commands/frame-answer.ts")).answerFrame(context, id, flags),
      ),
    );
  approvals
    .command("deny")
    .description("refuse it, or dismiss a frame")
    .argument(...ID_ARGUMENT)
    .option("--reason <text>", "what to tell the agent or the workflow")
    .option(...JSON_FLAG)
    .addHelpText("after", examples('paddock approvals deny ID --reason "not to main"'))
    .action((id, flags) => perform(async (context) => (await commands()).deny(context, id, flags)));
}

import { type Command, Option } from "commander";
import { repeated } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

const commands = () => import("../commands/triggers.ts");

export function addTriggers(program: Command, perform: Perform): void {
  const triggers = program
    .command("triggers")
    .description("list, pause and fire the schedules and webhooks that `paddock serve` runs")
    .addHelpText("after", examples("paddock triggers list", "paddock triggers pause nightly"));
  const onWorkflow = (verb: string, description: string) =>
    triggers
      .command(verb)
      .description(description)
      .argument("<name>", "the workflow")
      .addOption(new Option("--kind <kind>", "for a workflow that has both").choices(["schedule", "webhook"]))
      .option("--project <name>", "the server's project that it is in; by default `default`")
      .option(...JSON_FLAG);
  triggers
    .command("list")
    .description("list the triggers of this folder's workflows and of stored ones")
    .option("--project <name>", "only those of this project of the server")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock triggers list --project shop"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  onWorkflow("pause", "have a workflow's triggers start nothing until they are resumed")
    .addHelpText("after", examples("paddock triggers pause nightly"))
    .action((name, flags) => perform(async (context) => (await commands()).pause(context, name, flags)));
  onWorkflow("resume", "undo a pause; the ticks that passed meanwhile are not run")
    .addHelpText("after", examples("paddock triggers resume nightly"))
    .action((name, flags) => perform(async (context) => (await commands()).resume(context, name, flags)));
  onWorkflow("fire", "queue a run as the trigger would, for a server to take up")
    .option("--body <json>", "a webhook's body: JSON, @FILE, or - for stdin")
    .option("--header <name:value>", "a webhook's header (repeatable)", repeated)
    .addHelpText(
      "after",
      examples(
        "paddock triggers fire nightly",
        "paddock triggers fire triage --body @issue.json --header x-github-event:issues",
      ),
    )
    .action((name, flags) => perform(async (context) => (await commands()).fire(context, name, flags)));
}

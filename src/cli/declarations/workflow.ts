import { type Command, Option } from "commander";
import { dollars, positiveInteger } from "../flag-values.ts";
import { ACCEPT_FLAG, examples, JSON_FLAG, type Perform, POLICY_FLAG, TRUST_FLAG } from "./common.ts";

const working = () => import("../commands/workflow.ts");
const reading = () => import("../commands/workflow-files.ts");
const looking = () => import("../commands/workflow-status.ts");
const answering = () => import("../commands/workflow-answers.ts");

const FILE_ARGUMENT = ["<file>", "a path, or a name in .paddock/workflows/"] as const;
const ID_ARGUMENT = ["<id>", "the run, or the start of its id"] as const;

function withRunFlags(command: Command): Command {
  const onAsk = "where a rule says ask; by default, ask at a terminal and else wait";
  return command
    .option("--apply", "apply the changes if the run completes")
    .option(...ACCEPT_FLAG)
    .option("--wait", "stay for as long as the run waits, instead of exiting 5")
    .option("--max-cost-usd <dollars>", "the most that the whole run may cost", dollars)
    .option("--max-tokens <count>", "the most tokens for the whole run, in and out", positiveInteger)
    .addOption(new Option("--on-ask <what>", onAsk).choices(["deny", "wait"]))
    .option(...POLICY_FLAG)
    .option(...TRUST_FLAG)
    .option("--no-sandbox", "run on the host, with no protection at all")
    .option("--json", "print one event a line, the last being the result");
}

export function addWorkflow(program: Command, perform: Perform): void {
  const workflow = program
    .command("workflow")
    .description("run workflows that survive a crash and keep to a budget")
    .addHelpText(
      "after",
      examples("paddock workflow run triage --input @inputs.json", "paddock workflow status"),
    );
  const verb = (name: string, description: string, ...samples: string[]) =>
    workflow
      .command(name)
      .description(description)
      .addHelpText(
        "after",
        examples(...samples.map((sample) => `paddock workflow ${name} ${sample}`.trim())),
      );

  verb("validate", "check a workflow, and all that policy would refuse of it; nothing runs", "triage")
    .argument(...FILE_ARGUMENT)
    .option(...POLICY_FLAG)
    .option(...TRUST_FLAG)
    .option("--no-sandbox", "check it as a run with that flag")
    .option(...JSON_FLAG)
    .action((file, flags) => perform(async (context) => (await reading()).validate(context, file, flags)));
  const run = verb(
    "run",
    "start a run; its changes are staged for you to review",
    `triage --input '{"issues": [{"title": "Crash on start"}]}'`,
    "triage --input @inputs.json --max-cost-usd 2",
    "jobs/nightly.yaml --id nightly-42 --apply",
  )
    .argument(...FILE_ARGUMENT)
    .option("--input <json>", "the inputs: a JSON object, @FILE, or - for stdin")
    .option("--id <id>", "the run's id, which no other may have");
  withRunFlags(run).action((file, flags) =>
    perform(async (context) => (await working()).run(context, file, flags)),
  );
  const resume = verb("resume", "carry on a run that waits, or was stopped or killed", "ID", "ID --retry")
    .argument(...ID_ARGUMENT)
    .option("--retry", "in a run that has failed, try again what has not finished");
  withRunFlags(resume).action((id, flags) =>
    perform(async (context) => (await working()).resume(context, id, flags)),
  );
  verb(
    "status",
    "show a run's steps, spending and what it waits for",
    "",
    "ID --watch",
    "ID --step 'label[3]'",
  )
    .argument("[id]", "the run; by default, this project's latest")
    .option("--step <path>", "show that step's output instead")
    .addOption(
      new Option("--watch", "follow it for as long as a process or a server has it").conflicts("step"),
    )
    .option(...JSON_FLAG)
    .action((id, flags) => perform(async (context) => (await looking()).status(context, id, flags)));
  verb("list", "list this project's runs, newest first", "", "--all --limit 10")
    .option("--all", "those of every project")
    .option("--limit <count>", "how many", positiveInteger, 50)
    .option(...JSON_FLAG)
    .action((flags) => perform(async (context) => (await looking()).list(context, flags)));
  verb("signal", "send a run what a wait step waits for", "ID deployed", `ID review '{"ok": true}'`)
    .argument(...ID_ARGUMENT)
    .argument("<name>", "the signal")
    .argument("[payload]", "that step's output: JSON, @FILE, or - for stdin")
    .option("--payload <json>", "the same")
    .option(...JSON_FLAG)
    .action((id, name, payload, flags) =>
      perform(async (context) => (await answering()).signal(context, [id, name, payload], flags)),
    );
  verb("skip", "go on without a step that a crash caught", "ID post")
    .argument(...ID_ARGUMENT)
    .argument("<step>", "the step's path")
    .option(...JSON_FLAG)
    .action((id, step, flags) =>
      perform(async (context) => (await answering()).skip(context, id, step, flags)),
    );
  verb("cancel", "stop a run for good, and compensate its finished steps", "ID")
    .argument(...ID_ARGUMENT)
    .option("--no-compensate", "undo nothing, and stop any compensation under way")
    .option(...TRUST_FLAG)
    .option("--no-sandbox", "compensate on the host, with no protection at all")
    .option(...JSON_FLAG)
    .action((id, flags) => perform(async (context) => (await working()).cancel(context, id, flags)));
  verb("graph", "print a workflow as a Mermaid flowchart", "triage", "ID > run.mmd")
    .argument("<file|id>", "a workflow, or a run")
    .option(...JSON_FLAG)
    .action((target, flags) => perform(async (context) => (await reading()).graph(context, target, flags)));
}

import type { Command } from "commander";
import { JSON_FLAG, type Perform, POLICY_FLAG } from "./common.ts";

const commands = () => import("../commands/workflow.ts");

function withRunFlags(command: Command): Command {
  return command
    .option(...POLICY_FLAG)
    .option("--no-sandbox", "run on the host")
    .option(...JSON_FLAG);
}

export function addWorkflow(program: Command, perform: Perform): void {
  const workflow = program.command("workflow").description("run workflows that survive a crash");
  withRunFlags(workflow.command("run").argument("<file>"))
    .option("--input <json>", "the inputs")
    .option("--id <id>", "the run's id")
    .action((file, flags) => perform(async (context) => (await commands()).run(context, file, flags)));
  withRunFlags(workflow.command("resume").argument("<id>"))
    .option("--retry", "try the failed steps again")
    .action((id, flags) => perform(async (context) => (await commands()).resume(context, id, flags)));
}

import { type Command, Option } from "commander";
import { GROUPINGS } from "../../budget/groupings.ts";
import { day, someOf } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addUsage(program: Command, perform: Perform): void {
  program
    .command("usage")
    .description("show what was spent, by day, project, agent, model or person")
    .option("--by <groups>", `any of ${GROUPINGS.join(", ")}; by default day`, someOf(GROUPINGS))
    .option("--since <day>", "from this day, as YYYY-MM-DD in UTC or 7d; by default the last 30 days", day)
    .option("--until <day>", "up to and including this day", day)
    .option("--here", "only this project")
    .addOption(new Option("--project <name>", "only this project of the server").conflicts("here"))
    .option("--session <id>", "only this session, or this run with its steps")
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock usage --by model",
        "paddock usage --by person",
        "paddock usage --by day,project --csv",
      ),
    )
    .action((flags) =>
      perform(async (context) => (await import("../commands/usage.ts")).usage(context, flags)),
    );
}

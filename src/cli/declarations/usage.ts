import { type Command, InvalidArgumentError, Option } from "commander";
import { GROUPINGS, type Grouping } from "../../budget/groupings.ts";
import { day } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

function groupings(text: string, earlier: Grouping[] = []): Grouping[] {
  const named = text.split(",").map((name) => {
    const grouping = GROUPINGS.find((known) => known === name.trim());
    if (grouping) return grouping;
    throw new InvalidArgumentError(`Give any of: ${GROUPINGS.join(", ")}.`);
  });
  return [...new Set([...earlier, ...named])];
}

export function addUsage(program: Command, perform: Perform): void {
  program
    .command("usage")
    .description("show what was spent, by day, project, agent or model")
    .option("--by <groups>", `any of ${GROUPINGS.join(", ")}; by default day`, groupings)
    .option("--since <day>", "from this day, as YYYY-MM-DD in UTC or 7d; by default the last 30 days", day)
    .option("--until <day>", "up to and including this day", day)
    .option("--here", "only this project")
    .option("--session <id>", "only this session")
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock usage --by model", "paddock usage --by day,project --csv"))
    .action((flags) =>
      perform(async (context) => (await import("../commands/usage.ts")).usage(context, flags)),
    );
}

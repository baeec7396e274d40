import type { Command } from "commander";
import { dollars, positiveInteger } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addProjects(program: Command, perform: Perform): void {
  const commands = () => import("../commands/projects.ts");
  const projects = program
    .command("projects")
    .description("show the server's projects, and set what each may use")
    .addHelpText("after", examples("paddock projects list", "paddock projects set shop --daily-cost-usd 20"));
  projects
    .command("list")
    .description("list the projects, with their allowances and what they have spent today")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock projects list --json"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  projects
    .command("show")
    .description("show a project's allowance and its policy")
    .argument("<name>", "the project")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock projects show shop"))
    .action((name, flags) => perform(async (context) => (await commands()).show(context, name, flags)));
  projects
    .command("set")
    .description("change a project's allowance or policy; what is not named stays")
    .argument("<name>", "the project, which is made on first use")
    .option("--daily-cost-usd <dollars>", "what all its sessions may cost in a day (UTC)", dollars)
    .option("--no-daily-cost-usd", "clear that")
    .option("--requests-per-minute <count>", "its rate limit, in place of the server's", positiveInteger)
    .option("--no-requests-per-minute", "clear that")
    .option("--secrets <names>", "all the vault's secrets that its definitions and policy may name, as A,B")
    .option("--no-secrets", "clear that")
    .option("--bucket-read <prefixes>", "all the prefixes that its agents may read as folders, as A,B")
    .option("--no-bucket-read", "clear that")
    .option("--bucket-write <prefixes>", "all the prefixes that they may also write")
    .option("--no-bucket-write", "clear that")
    .option("--policy <file>", "replace its own policy, which its admins can change again")
    .option("--no-policy", "clear that")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock projects set shop --daily-cost-usd 20 --secrets NPM_TOKEN",
        "paddock projects set shop --policy shop.yaml --no-daily-cost-usd",
      ),
    )
    .action((name, flags) => perform(async (context) => (await commands()).set(context, name, flags)));
}

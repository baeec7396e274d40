import type { Command } from "commander";
import { positiveInteger } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addSessions(program: Command, perform: Perform): void {
  const commands = () => import("../commands/sessions.ts");
  const sessions = program
    .command("sessions")
    .description("list, show, export and stop sessions")
    .addHelpText(
      "after",
      examples(
        "paddock sessions list",
        "paddock sessions export ID > events.jsonl",
        "paddock sessions summary ID > summary.md",
      ),
    );
  sessions
    .command("list")
    .description("list this project's sessions, newest first")
    .option("--all", "those of every project")
    .option(
      "--run <id>",
      "those of this run's steps, or this session's child agents, which are otherwise left out",
    )
    .option("--limit <count>", "how many", positiveInteger, 50)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock sessions list --all --limit 10"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  const descriptions = {
    show: "replay what happened in a session",
    summary: "print a session's outcome, cost and denials as Markdown",
    export: "print a session's events as JSON Lines",
    kill: "stop a running session; its staged work is kept",
  };
  for (const name of ["show", "summary", "export", "kill"] as const) {
    sessions
      .command(name)
      .description(descriptions[name])
      .argument("<id>", "the session, or the start of its id")
      .option(...JSON_FLAG)
      .addHelpText("after", examples(`paddock sessions ${name} 7kq2`))
      .action((id, flags) => perform(async (context) => (await commands()).byName[name](context, id, flags)));
  }
}

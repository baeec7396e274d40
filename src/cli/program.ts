import { Command, Option } from "commander";
import { description, version } from "../../package.json";
import type { CommandContext } from "./context.ts";
import { hunkNumbers, positiveInteger, repeated, seconds } from "./flag-values.ts";

const JSON_FLAG = ["--json", "print JSON instead of text"] as const;
const ID_ARGUMENT = ["[id]", "the session, needed when several have changes"] as const;
const ACCEPT_FLAG = ["--accept <path>", "also apply this governing file (repeatable)", repeated] as const;

/** A command's body is imported only when it runs, so that each loads just what it uses. */
type Perform = (body: (context: CommandContext) => Promise<number>) => Promise<void>;

function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

function withSandboxFlags(command: Command): Command {
  return command
    .option("--policy <file>", "add a policy file (repeatable)", repeated)
    .option("--env <name[=value]>", "set a variable inside; with no value, the host's (repeatable)", repeated)
    .option("--no-sandbox", "run on the host, with no protection at all");
}

export function buildProgram(perform: Perform): Command {
  const program = new Command("paddock")
    .description(description)
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    // Errors are printed by `main`, like all others.
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", examples('paddock run "fix the failing test"', "paddock diff", "paddock apply"));
  addRun(program, perform);
  addReview(program, perform);
  addExec(program, perform);
  addSessions(program, perform);
  program
    .command("doctor")
    .description("say what works here, and what to do about the rest")
    .option("--fix", "install or set up what is missing")
    .option("-y, --yes", "use sudo without asking")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock doctor --fix"))
    .action((flags) =>
      perform(async (context) => (await import("./commands/doctor.ts")).doctor(context, flags)),
    );
  return program;
}

function addRun(program: Command, perform: Perform): void {
  const run = program
    .command("run")
    .description("give an agent a task; its changes are staged for you to review")
    .argument("[prompt...]", "the task; with none, or with -, it is read from stdin")
    .option("--agent <name|path>", "an agent file")
    .option("--model <provider/model>", "the model, an alias, or replay:FILE")
    .addOption(new Option("--runtime <name>", "the agent to run").choices(["native"]))
    .option("--resume <id>", "carry on an earlier session")
    .addOption(new Option("--plan", "read-only: investigate and propose").conflicts(["apply", "inPlace"]))
    .addOption(new Option("--apply", "apply the changes if the turn completes").conflicts("inPlace"))
    .option(...ACCEPT_FLAG)
    .option("--in-place", "change the project directly, with no review or undo")
    .option("--max-steps <count>", "the most model calls in this turn", positiveInteger)
    .option("--max-seconds <seconds>", "the most time for this turn", seconds)
    .option("--record <file>", "save the model's replies, for --model replay:FILE");
  withSandboxFlags(run)
    .option("--json", "print one event a line, the last being the result")
    .addHelpText(
      "after",
      examples(
        'paddock run "fix the failing test"',
        'paddock run --plan "how would you split up server.ts?"',
        'npm test 2>&1 | paddock run "fix this" -',
      ),
    )
    .action((words, flags) =>
      perform(async (context) => (await import("./commands/run.ts")).run(context, words, flags)),
    );
}

function addReview(program: Command, perform: Perform): void {
  const commands = () => import("./commands/review.ts");
  program
    .command("diff")
    .description("show the staged changes, with their hunks numbered")
    .argument(...ID_ARGUMENT)
    .addOption(new Option("--patch", "print a patch that `git apply` takes").conflicts("json"))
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
    .option(...ACCEPT_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples("paddock apply --hunks 1,3", "paddock apply --all --accept .github/workflows/ci.yml"),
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

function addExec(program: Command, perform: Perform): void {
  const exec = program
    .command("exec")
    .description("run one command in the sandbox, in place")
    .argument("<command...>", "the program and its arguments, after --")
    .option("--staged", "stage its changes for review")
    .option("--timeout <seconds>", "end it, and all that it started, after this long", seconds)
    .passThroughOptions();
  withSandboxFlags(exec)
    .addHelpText(
      "after",
      examples("paddock exec -- npm test", "paddock exec --staged -- npx prettier --write ."),
    )
    .action((argv, flags) =>
      perform(async (context) => (await import("./commands/exec.ts")).exec(context, argv, flags)),
    );
}

function addSessions(program: Command, perform: Perform): void {
  const commands = () => import("./commands/sessions.ts");
  const sessions = program
    .command("sessions")
    .description("list, show, export and stop sessions")
    .addHelpText("after", examples("paddock sessions list", "paddock sessions export ID > events.jsonl"));
  sessions
    .command("list")
    .description("list this project's sessions, newest first")
    .option("--all", "those of every project")
    .option("--limit <count>", "how many", positiveInteger, 50)
    .option(...JSON_FLAG)
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  const descriptions = {
    show: "replay what happened in a session",
    export: "print a session's events as JSON Lines",
    kill: "stop a running session; its staged work is kept",
  };
  for (const name of ["show", "export", "kill"] as const) {
    sessions
      .command(name)
      .description(descriptions[name])
      .argument("<id>", "the session, or the start of its id")
      .option(...JSON_FLAG)
      .action((id, flags) => perform(async (context) => (await commands()).byName[name](context, id, flags)));
  }
}

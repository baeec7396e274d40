import { Argument, type Command, Option } from "commander";
import { AGENT_RUNTIMES } from "../../policy/model-rules.ts";
import { dollars, positiveInteger, repeated, seconds } from "../flag-values.ts";
import { publications } from "../publish-flag.ts";
import { ACCEPT_FLAG, examples, type Perform, POLICY_FLAG, TRUST_FLAG } from "./common.ts";

function withSandboxFlags(command: Command): Command {
  return command
    .option(...POLICY_FLAG)
    .option(...TRUST_FLAG)
    .option("--template <name>", "start the sandbox from a template")
    .option("--env <name[=value]>", "set a variable inside; with no value, the host's (repeatable)", repeated)
    .option(
      "--publish <[host_port:]port>",
      "open a port inside on the host's loopback (repeatable)",
      publications,
    )
    .option("--no-sandbox", "run on the host, with no protection at all");
}

function withAgentFlags(command: Command, models: string, { applies } = { applies: true }): Command {
  command
    .option("--agent <name|path>", "an agent file")
    .option("--model <provider/model>", models)
    .option("--resume <id>", "continue an earlier session's conversation and staged work")
    .addOption(new Option("--plan", "read-only: investigate and propose").conflicts(["apply", "inPlace"]));
  if (applies) {
    command
      .addOption(new Option("--apply", "apply the changes if the turn completes").conflicts("inPlace"))
      .option(...ACCEPT_FLAG);
  }
  return command
    .option("--in-place", "change the project directly, with no review or undo")
    .option("--max-steps <count>", "the most model calls in this turn", positiveInteger)
    .option("--max-seconds <seconds>", "the most time for this turn", seconds)
    .option("--max-cost-usd <dollars>", "the most that the whole session may cost", dollars)
    .option("--max-tokens <count>", "the most tokens for the whole session, in and out", positiveInteger);
}

function runtimeFlag(): Option {
  return new Option("--runtime <name>", "the agent to run").choices(AGENT_RUNTIMES);
}

export function addChat(program: Command, perform: Perform): void {
  const chat = program
    .command("chat")
    .description("talk with an agent; this is what `paddock` does with no command")
    .argument("[prompt...]", "the first message")
    .addOption(
      new Option("-c, --continue", "carry on this project's latest conversation").conflicts("resume"),
    )
    .addOption(runtimeFlag());
  withSandboxFlags(withAgentFlags(chat, "the model, or an alias", { applies: false }))
    .addHelpText(
      "after",
      examples(
        "paddock",
        "paddock --continue",
        "paddock --runtime codex --max-cost-usd 5",
        'paddock chat "what does @src/main.ts do?"',
      ),
    )
    .action((words, flags) =>
      perform(async (context) => (await import("../commands/chat.ts")).chat(context, words, flags)),
    );
}

export function addRun(program: Command, perform: Perform): void {
  const run = program
    .command("run")
    .description("give an agent a task; its changes are staged for you to review")
    .argument("[prompt...]", "the task; with none, or with -, it is read from stdin")
    .addOption(runtimeFlag());
  withAgentFlags(run, "the model, an alias, or replay:FILE")
    .addOption(
      new Option(
        "--on-ask <what>",
        "where a rule says ask; by default, ask at a terminal and else wait",
      ).choices(["deny", "wait"]),
    )
    .option("--record <file>", "save the model's replies, for --model replay:FILE");
  withSandboxFlags(run)
    .option("--json", "print one event a line, the last being the result")
    .addHelpText(
      "after",
      examples(
        'paddock run "fix the failing test"',
        'paddock run --runtime codex "fix the failing test"',
        'paddock run --plan "how would you split up server.ts?"',
        'paddock run --max-cost-usd 2 --on-ask deny "update the changelog"',
        'paddock run --trust "$HASH" --json "fix the failing test"',
        'npm test 2>&1 | paddock run "fix this" -',
      ),
    )
    .action((words, flags) =>
      perform(async (context) => (await import("../commands/run.ts")).run(context, words, flags)),
    );
}

export function addOpen(program: Command, perform: Perform): void {
  const withInterface = AGENT_RUNTIMES.filter((name) => name !== "native" && name !== "acp");
  const open = program
    .command("open")
    .description("work in an agent's own terminal interface; its changes are staged for you to review")
    .addArgument(new Argument("<runtime>", "the agent").choices(withInterface))
    .argument("[args...]", "for the agent, after --");
  withSandboxFlags(withAgentFlags(open, "the model, or an alias"))
    .addHelpText(
      "after",
      examples(
        "paddock open codex",
        "paddock open claude-code --max-cost-usd 5",
        "paddock open claude-code --resume ID",
        "paddock open command --agent my-agent",
      ),
    )
    .action((runtime, args, flags) =>
      perform(async (context) => (await import("../commands/open.ts")).open(context, runtime, args, flags)),
    );
}

export function addExec(program: Command, perform: Perform): void {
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
      perform(async (context) => (await import("../commands/exec.ts")).exec(context, argv, flags)),
    );
}

import { Argument, type Command } from "commander";
import { LIMITS } from "../../base/limits.ts";
import { AGENT_RUNTIMES } from "../../policy/model-rules.ts";
import { positiveInteger, repeated, seconds, upTo } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform, TRUST_FLAG } from "./common.ts";

const ENV_FLAG = [
  "--env <name[=value]>",
  "set a variable, or pass on one of yours (repeatable)",
  repeated,
] as const;
const EXAMPLE_ID = "$ID";

export function addSandbox(program: Command, perform: Perform): void {
  const lives = () => import("../commands/sandboxes.ts");
  const inside = () => import("../commands/sandbox-work.ts");
  const sandbox = program
    .command("sandbox")
    .description("keep a sandbox for your own commands or your own agent")
    .enablePositionalOptions()
    .addHelpText(
      "after",
      examples("ID=$(paddock sandbox create --workspace .)", "paddock sandbox exec $ID -- npm test"),
    );
  const on = (name: string, description: string, example = "") =>
    sandbox
      .command(name)
      .description(description)
      .argument("<id>", "the sandbox")
      .addHelpText("after", examples(`paddock sandbox ${name} ${EXAMPLE_ID} ${example}`.trim()));
  const running = (command: Command) =>
    command
      .option("--cwd <dir>", "where it starts")
      .option(...ENV_FLAG)
      .option("--timeout <seconds>", "kill it after this long", seconds)
      .option("--background", "print its pid, and leave it running");

  sandbox
    .command("create")
    .description("start a sandbox, and print its id")
    .option("--workspace <dir>", "a project, whose changes are staged; by default an empty folder")
    .option("--template <name>", "what it starts from")
    .option("--ttl <seconds>", `how long it lives; by default ${LIMITS.defaultSandboxSeconds}`, seconds)
    .option(
      "--publish <port>",
      "reach this port from the host's loopback (repeatable)",
      (text, earlier: number[] = []) => [...earlier, upTo(65_535)(text)],
    )
    .option(...ENV_FLAG)
    .option(...TRUST_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock sandbox create --workspace . --ttl 3600 --publish 3000"))
    .action((flags) => perform(async (context) => (await lives()).create(context, flags)));
  sandbox
    .command("keep", { hidden: true })
    .option(...TRUST_FLAG)
    .action(() => perform(async (context) => (await import("../commands/sandbox-keep.ts")).keep(context)));
  sandbox
    .command("list")
    .description("list the live sandboxes that `create` started")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock sandbox list"))
    .action((flags) => perform(async (context) => (await lives()).list(context, flags)));
  on("extend", "set how long a sandbox lives, from now", "3600")
    .argument("<seconds>", "its time to live", seconds)
    .option(...JSON_FLAG)
    .action((id, ttl, flags) => perform(async (context) => (await lives()).extend(context, id, ttl, flags)));
  on("kill", "end a sandbox; its changes to a workspace stay staged")
    .option(...JSON_FLAG)
    .action((id, flags) => perform(async (context) => (await lives()).kill(context, id, flags)));
  on("diff", "show what a live sandbox has changed")
    .option(...JSON_FLAG)
    .action((id, flags) => perform(async (context) => (await lives()).diff(context, id, flags)));
  on("run", "have an agent take a turn in a sandbox", '"fix the failing test"')
    .argument("<prompt>", "its task")
    .option("--agent <name>", "one of your agents")
    .option("--runtime <name>", AGENT_RUNTIMES.join(", "))
    .option("--model <provider/model>", "its model, or an alias")
    .option(...JSON_FLAG)
    .action((id, prompt, flags) =>
      perform(async (context) => (await lives()).run(context, id, prompt, flags)),
    );

  running(on("exec", "run a command, and exit with its code", "-- npm test"))
    .argument("<command...>", "a program and its arguments")
    .action((id, argv, flags) =>
      perform(async (context) => (await inside()).exec(context, id, { command: argv }, flags)),
    );
  running(on("code", "run some code", "python 'print(6 * 7)'"))
    .addArgument(
      new Argument("<language>", "what it is written in").choices(["python", "javascript", "shell"]),
    )
    .argument("<code>", "its text")
    .action((id, language, command, flags) =>
      perform(async (context) => (await inside()).exec(context, id, { language, command }, flags)),
    );
  on("connect", "follow a command's output, or with no pid type at a shell, which has no terminal")
    .argument("[pid]", "from `exec --background`", positiveInteger)
    .action((id, pid) => perform(async (context) => (await inside()).connect(context, id, pid)));
  on("ps", "list a sandbox's commands")
    .option(...JSON_FLAG)
    .action((id, flags) => perform(async (context) => (await inside()).ps(context, id, flags)));
  on("signal", "send a signal to a command", "42 SIGINT")
    .argument("<pid>", "the command", positiveInteger)
    .argument("[signal]", "its name", "SIGTERM")
    .action((id, pid, name) => perform(async (context) => (await inside()).signal(context, id, pid, name)));
  on("read", "print a file", "report.csv > report.csv")
    .argument("<path>", "in the sandbox")
    .action((id, path) => perform(async (context) => (await inside()).read(context, id, path)));
  on("write", "write standard input to a file", "data.csv < data.csv")
    .argument("<path>", "in the sandbox")
    .action((id, path) => perform(async (context) => (await inside()).write(context, id, path)));
}

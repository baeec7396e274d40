import { CommanderError } from "commander";
import { redactorFor } from "../app/secrets/known-secrets.ts";
import { explain, PaddockError } from "../base/errors.ts";
import { describeHost } from "../base/host.ts";
import { failureFields } from "../events/failure.ts";
import { NO_USAGE } from "../events/usage.ts";
import { EXEC_EXIT_CODES, EXIT_CODES } from "./exit-codes.ts";
import { buildProgram } from "./program.ts";
import { Terminal } from "./terminal.ts";

const PROGRAM_FLAGS = ["-h", "--help", "-V", "--version", "--"];

/** The first signal stops the work cleanly. A second leaves at once, and the next command collects the work. */
function stopOnSignals(controller: AbortController): void {
  let interrupts = 0;
  process.on("SIGINT", () => {
    if (++interrupts > 1) process.exit(EXIT_CODES.cancelled);
    controller.abort();
  });
  for (const name of ["SIGTERM", "SIGHUP"]) process.on(name, () => controller.abort());
}

function asFailure(thrown: unknown, commandName: string | undefined): PaddockError {
  if (!(thrown instanceof CommanderError)) return explain(thrown);
  const isKnownCommand =
    commandName !== undefined && !commandName.startsWith("-") && thrown.code !== "commander.unknownCommand";
  const help = `paddock ${isKnownCommand ? `${commandName} ` : ""}--help`;
  return new PaddockError(
    "usage",
    thrown.message.replace(/^error: /, "").replaceAll("\n", " "),
    `See \`${help}\`.`,
  );
}

/** What follows `--` is a prompt's, or another program's. */
function asksForJson(args: string[]): boolean {
  return args.find((arg) => arg === "--json" || arg === "--") === "--json";
}

/** The last line of these is always a result. */
function printsEvents(args: string[]): boolean {
  const [name, verb] = args;
  const isRun = name === "run" || (name === "workflow" && (verb === "run" || verb === "resume"));
  return isRun && asksForJson(args);
}

function currentFolder(): string {
  try {
    return process.cwd();
  } catch {
    throw new PaddockError(
      "usage",
      "The current folder no longer exists.",
      "Change to the project's folder.",
    );
  }
}

/** With no command it is a chat. A script that gives nothing at all gets the help. */
function withCommand(args: string[], terminal: Terminal): string[] {
  const [first] = args;
  if (first === undefined) return [terminal.isInteractive ? "chat" : "--help"];
  return first.startsWith("-") && !PROGRAM_FLAGS.includes(first) ? ["chat", ...args] : args;
}

async function main(given: string[]): Promise<void> {
  const stop = new AbortController();
  const { signal } = stop;
  const redactor = redactorFor(process.env);
  const terminal = new Terminal(process.env, () => stop.abort(), redactor);
  stopOnSignals(stop);
  const args = withCommand(given, terminal);
  const [commandName] = args;

  function fail(thrown: unknown): void {
    const error = asFailure(thrown, commandName);
    const failure = redactor.value(failureFields(error));
    terminal.problem(error);
    if (process.env.PADDOCK_DEBUG) {
      terminal.err.line(redactor.text(String((error.cause as Error | undefined)?.stack ?? error.stack)));
    }
    if (printsEvents(args)) {
      terminal.out.json({
        type: "result",
        id: null,
        text: "",
        outputs: {},
        usage: NO_USAGE,
        ...failure,
      });
    }
    const owesJson = commandName !== "exec" && asksForJson(args) && !terminal.out.hasPrinted;
    if (owesJson) terminal.out.json({ error: failure.error });
    process.exitCode = (commandName === "exec" ? EXEC_EXIT_CODES : EXIT_CODES)[error.kind];
  }
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });

  let hashToTrust: string | undefined;
  const warn = (message: string) => terminal.warn(message);
  const program = await buildProgram(commandName, async (body) => {
    let host = describeHost(process.env, currentFolder());
    if (hashToTrust !== undefined) {
      host = await (await import("../app/policy/given-trust.ts")).withGivenTrust(host, hashToTrust, warn);
    }
    process.exitCode = await body({ host, terminal, signal, warn });
  });
  program.hook("preAction", (_program, command) => {
    hashToTrust = command.opts().trust;
  });
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (thrown) {
    const isHelp = thrown instanceof CommanderError && thrown.exitCode === 0;
    // Commander has already printed the help, where a command was missing or unknown to `help`.
    if (thrown instanceof CommanderError && thrown.code === "commander.help") {
      process.exitCode = isHelp ? 0 : EXIT_CODES.usage;
    } else if (!isHelp) fail(thrown);
  }
  // Leaving at once skips the slow dismantling of the heap, but would lose output that a pipe has yet to take.
  if (commandName === "exec" && process.exitCode !== undefined && !terminal.hasPrinted) process.exit();
}

main(process.argv.slice(2));

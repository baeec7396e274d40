import { type Command, InvalidArgumentError } from "commander";
import { repeated } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform, TRUST_FLAG } from "./common.ts";

const PORT_MAX = 65_535;

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= PORT_MAX) return Number(text);
  throw new InvalidArgumentError(`Give a port up to ${PORT_MAX}, or 0 for a free one.`);
}

export function addServe(program: Command, perform: Perform): void {
  program
    .command("serve")
    .description("serve the console, and agents over OpenAI's, the AI SDK's and Paddock's own API")
    .option("--host <address>", "the address to listen on; by default loopback")
    .option("--port <number>", "the port to listen on", port)
    .option("--workspace <name=path>", "let the project `default` work in this folder (repeatable)", repeated)
    .option("--link", "print a link that signs in to the console, even into a pipe or a log")
    .option("--no-link", "print no such link")
    .option(...TRUST_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock serve",
        "paddock serve --workspace app=.",
        "paddock serve --host 0.0.0.0 --port 8080",
      ),
    )
    .action((flags) =>
      perform(async (context) => (await import("../commands/serve.ts")).serve(context, flags)),
    );
  program
    .command("worker")
    .description("run the servers' workflows and turns, as Temporal hands them out")
    .option("--host <address>", "the address of its health and metrics; by default loopback")
    .option("--port <number>", "their port", port)
    .option("--workspace <name=path>", "let the project `default` work in this folder (repeatable)", repeated)
    .option(...TRUST_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock worker", "paddock worker --host 0.0.0.0 --port 8081"))
    .action((flags) =>
      perform(async (context) => (await import("../commands/worker.ts")).worker(context, flags)),
    );
}

import { Argument, type Command, InvalidArgumentError } from "commander";
import { LIMITS } from "../../base/limits.ts";
import { repeated, upTo } from "../flag-values.ts";
import { examples, JSON_FLAG, type Perform, TRUST_FLAG } from "./common.ts";

const WORKSPACE_FLAG = [
  "--workspace <dir>",
  "a folder within which sandboxes may work (repeatable); by default the one that it starts in",
  repeated,
] as const;
const CONFIG_FLAG = ["--config <file>", "edit this file, not the editor's usual one"] as const;
const editor = () =>
  new Argument("<editor>", "claude is Claude Code").choices(["cursor", "claude", "vscode"]);

function megabytes(text: string): number {
  const [, amount, unit] = /^(\d{1,7})([mg])b?$/i.exec(text) ?? [];
  const size = Number(amount) * (unit?.toLowerCase() === "g" ? 1024 : 1);
  if (size >= LIMITS.bundleMemoryMb) return size;
  throw new InvalidArgumentError(`Give a size such as 2g, of at least ${LIMITS.bundleMemoryMb}m.`);
}

export function addMcp(program: Command, perform: Perform): void {
  const commands = () => import("../commands/mcp-setup.ts");
  const mcp = program
    .command("mcp")
    .description("offer sandboxes and the code index to an editor, over MCP")
    .addHelpText("after", examples("paddock mcp install cursor"));
  mcp
    .command("start")
    .description("serve MCP on standard input and output")
    .option(...WORKSPACE_FLAG)
    .option(...TRUST_FLAG)
    .addHelpText("after", examples("paddock mcp start --workspace ~/code"))
    .action((flags) =>
      perform(async (context) => (await import("../commands/mcp-start.ts")).start(context, flags)),
    );
  mcp
    .command("install")
    .description("add Paddock to an editor's MCP servers")
    .addArgument(editor())
    .option(...WORKSPACE_FLAG)
    .option(...CONFIG_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock mcp install vscode"))
    .action((name, flags) => perform(async (context) => (await commands()).install(context, name, flags)));
  mcp
    .command("uninstall")
    .description("take Paddock out of an editor's MCP servers")
    .addArgument(editor())
    .option(...CONFIG_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock mcp uninstall vscode"))
    .action((name, flags) => perform(async (context) => (await commands()).uninstall(context, name, flags)));
  mcp
    .command("deploy")
    .description("write a container bundle of the server, with a new token")
    .requiredOption("--output-dir <dir>", "a new or empty folder")
    .option("--memory <size>", "the container's memory; by default 2g", megabytes)
    .option(
      "--timeout <seconds>",
      "how long a command runs, unless its call says",
      upTo(LIMITS.sandboxSeconds),
    )
    .option("--port <number>", "the port on the host's loopback", upTo(65_535))
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock mcp deploy --output-dir paddock-mcp --memory 4g"))
    .action((flags) => perform(async (context) => (await commands()).deploy(context, flags)));
}

import type { Command } from "commander";
import { PaddockError } from "../../base/errors.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addSecrets(program: Command, perform: Perform): void {
  const commands = () => import("../commands/secrets.ts");
  const secrets = program
    .command("secrets")
    .description("keep keys and tokens in an encrypted vault")
    .addHelpText("after", examples("paddock secrets set NPM_TOKEN", "paddock secrets list"));
  secrets
    .command("set")
    .description("store a secret, typed unseen or read from stdin")
    .argument("<name>", "named like a variable")
    .option(...JSON_FLAG)
    // Commander's own refusal could repeat a value that was given by mistake.
    .allowUnknownOption()
    .allowExcessArguments()
    .addHelpText(
      "after",
      examples("paddock secrets set NPM_TOKEN", "paddock secrets set DEPLOY_KEY < key.pem"),
    )
    .action((_name, flags, { args }) =>
      perform(async (context) => (await commands()).set(context, args, flags)),
    );
  secrets
    .command("list")
    .description("list the secrets' names and dates")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock secrets list --json"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  secrets
    .command("get", { hidden: true })
    .aliases(["show", "cat", "print", "read", "reveal"])
    .helpOption(false)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() =>
      perform(async () => {
        const remedy =
          "See the names with `paddock secrets list`, or give one to an agent under `secrets:` in its file.";
        throw new PaddockError("usage", "No command prints a secret's value.", remedy);
      }),
    );
  secrets
    .command("rm")
    .description("remove a secret")
    .argument("<name>", "the secret")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock secrets rm NPM_TOKEN"))
    .action((name, flags) => perform(async (context) => (await commands()).remove(context, name, flags)));
  secrets
    .command("rotate")
    .description("put the vault under a new master key")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples("paddock secrets rotate", "PADDOCK_NEW_MASTER_KEY_FILE=~/new.key paddock secrets rotate"),
    )
    .action((flags) => perform(async (context) => (await commands()).rotate(context, flags)));
  secrets
    .command("reset")
    .description("remove every secret, as when the master key is lost")
    .option("--yes", "go ahead")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock secrets reset --yes"))
    .action((flags) => perform(async (context) => (await commands()).reset(context, flags)));
}

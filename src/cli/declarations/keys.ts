import type { Command } from "commander";
import { ROLES } from "../../access/roles.ts";
import { dollars, someOf } from "../flag-values.ts";
import { laterTime } from "../time-flag.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addKeys(program: Command, perform: Perform): void {
  const commands = () => import("../commands/keys.ts");
  const keys = program
    .command("keys")
    .description("make, list and revoke the server's keys")
    .addHelpText("after", examples("paddock keys create --name ci --role runner", "paddock keys list"));
  keys
    .command("create")
    .description("make a key, and show it this once")
    .requiredOption("--name <name>", "what it is for; at the team gateway, keys of one name are one person")
    .requiredOption("--role <roles>", `any of ${ROLES.join(", ")}`, someOf(ROLES))
    .option("--project <name>", "the one project that it reaches, made on first use; by default `default`")
    .option(
      "--expires <time>",
      "after so long, such as 30d, or at a date or time; by default never",
      laterTime,
    )
    .option(
      "--daily-cost-usd <dollars>",
      "what that person may spend in a day (UTC) at the team gateway",
      dollars,
    )
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock keys create --name web --role runner,approver --project shop --expires 30d",
        "paddock keys create --name alice --role gateway --daily-cost-usd 20",
      ),
    )
    .action((flags) => perform(async (context) => (await commands()).create(context, flags)));
  keys
    .command("list")
    .description("list the keys, without their text")
    .option("--project <name>", "only those of this project")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock keys list --project shop"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  keys
    .command("people")
    .description("list who may use the team gateway, with each one's cap and spending today")
    .option("--project <name>", "only those of this project")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock keys people --project shop"))
    .action((flags) => perform(async (context) => (await commands()).people(context, flags)));
  keys
    .command("cap")
    .description("set what a person may spend in a day (UTC) at the team gateway")
    .argument("<name>", "the name of their keys")
    .argument("<dollars>", "the cap, or none", (text) => (text === "none" ? text : dollars(text)))
    .option("--project <name>", "the project of those keys; by default `default`")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock keys cap alice 20", "paddock keys cap alice none"))
    .action((name, cap, flags) =>
      perform(async (context) => (await commands()).cap(context, name, cap, flags)),
    );
  keys
    .command("link")
    .description("make a link that signs in to the console, once")
    .argument("[id]", "the key to sign in as; by default the first admin key")
    .option("--url <url>", "where the server is reached; by default as its settings say")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples("paddock keys link", "paddock keys link key_7hq2m4xw9cde --url http://127.0.0.1:8080"),
    )
    .action((id, flags) => perform(async (context) => (await commands()).link(context, id, flags)));
  keys
    .command("revoke")
    .description("stop a key from working, at once and for good")
    .argument("<id>", "the key's id, from `paddock keys list`")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock keys revoke key_7hq2m4xw9cde"))
    .action((id, flags) => perform(async (context) => (await commands()).revoke(context, id, flags)));
}

import { type Command, Option } from "commander";
import { positiveInteger, repeated } from "../flag-values.ts";
import { endTime, startTime } from "../time-flag.ts";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addAudit(program: Command, perform: Perform): void {
  const commands = () => import("../commands/audit.ts");
  const audit = program
    .command("audit")
    .description("show, export and verify the signed record of what was done")
    .addHelpText("after", examples("paddock audit show --denied", "paddock audit verify"));
  audit
    .command("show")
    .description("list this project's decisions and outcomes, oldest first")
    .option("--session <id>", "those of one session")
    .option("--project <folder>", "those of another project, or by its name of one on the server")
    .addOption(new Option("--all", "those of every project").conflicts("project"))
    .option("--kind <kinds>", "of these kinds, such as tool_call,connection (repeatable)", repeated)
    .addOption(new Option("--verdict <verdict>", "with this verdict").choices(["allow", "ask", "deny"]))
    .addOption(new Option("--denied", "the same as --verdict deny").conflicts("verdict"))
    .option("--since <time>", "from a date or time, or so long ago, such as 2h", startTime)
    .option("--until <time>", "up to a date or time", endTime)
    .option("--grep <text>", "that hold this text, in any case")
    .option("--limit <count>", "only the latest so many", positiveInteger)
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples("paddock audit show --denied --since 7d", "paddock audit show --grep 'git push'"),
    )
    .action((flags) => perform(async (context) => (await commands()).show(context, flags)));
  audit
    .command("export")
    .description("verify the trail and print it as JSON Lines, ending with a signed checkpoint")
    .option("--session <id>", "only one session's entries")
    .option("--json", "changes nothing: the output is JSON Lines")
    .addHelpText("after", examples("paddock audit export > trail.jsonl"))
    // So that a file's name gets a better answer than "too many arguments".
    .allowExcessArguments()
    .action((flags, { args }) =>
      perform(async (context) => (await commands()).exportLines(context, flags, args[0])),
    );
  audit
    .command("verify")
    .description("check that the trail, or an export of one, is as it was signed")
    .argument("[file]", "an export, or - for stdin; by default what is piped in, or else the store")
    .option("--public-key <file>", "the signer's key; by default this installation's")
    .option("--anchor <folder>", "also check against the anchors there (repeatable)", repeated)
    .option("--commit <revision>", "also check a commit of `apply --branch` against it")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "paddock audit verify",
        "paddock audit verify --commit fix/login",
        "paddock audit verify trail.jsonl --public-key ci.pem",
      ),
    )
    .action((file, flags) => perform(async (context) => (await commands()).verify(context, file, flags)));
  audit
    .command("key")
    .description("print this installation's public key")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock audit key > ci.pem"))
    .action((flags) => perform(async (context) => (await commands()).key(context, flags)));
  addAnchors(audit, perform);
}

function addAnchors(audit: Command, perform: Perform): void {
  const commands = () => import("../commands/anchors.ts");
  const id = ["<id>", "the trail's id, from `paddock audit anchors list`"] as const;
  const anchors = audit
    .command("anchors")
    .description("send checkpoints to a team's server, or on the server, manage what was sent")
    .addHelpText("after", examples("paddock audit anchors send", "paddock audit anchors list"));
  anchors
    .command("send")
    .description("send the policy's servers all the checkpoints that they lack")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock audit anchors send"))
    .action((flags) => perform(async (context) => (await commands()).send(context, flags)));
  anchors
    .command("list")
    .description("list the trails that this server anchors")
    .option("--project <name>", "only those of this project")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock audit anchors list --project shop"))
    .action((flags) => perform(async (context) => (await commands()).list(context, flags)));
  anchors
    .command("export")
    .description("write a trail's checkpoints and its public key, for `audit verify`")
    .argument(...id)
    .argument("<folder>", "where to write them; it is made if it is missing")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock audit anchors export anchor_7hq2m4xw9cde evidence"))
    .action((id, folder, flags) =>
      perform(async (context) => (await commands()).exportTo(context, id, folder, flags)),
    );
  anchors
    .command("retire")
    .description("close a trail, so that its installation can begin another; its checkpoints are kept")
    .argument(...id)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock audit anchors retire anchor_7hq2m4xw9cde"))
    .action((id, flags) => perform(async (context) => (await commands()).retire(context, id, flags)));
}

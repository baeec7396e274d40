import { Command } from "commander";
import { description, version } from "../../package.json";
import { addApprovals } from "./declarations/approvals.ts";
import { addAudit } from "./declarations/audit.ts";
import { examples, JSON_FLAG, type Perform } from "./declarations/common.ts";
import { addPolicy } from "./declarations/policy.ts";
import { addReview } from "./declarations/review.ts";
import { addSecrets } from "./declarations/secrets.ts";
import { addSessions } from "./declarations/sessions.ts";
import { addExec, addRun } from "./declarations/turns.ts";
import { addUsage } from "./declarations/usage.ts";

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
  addApprovals(program, perform);
  addUsage(program, perform);
  addPolicy(program, perform);
  addAudit(program, perform);
  addSecrets(program, perform);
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

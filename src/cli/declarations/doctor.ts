import type { Command } from "commander";
import { examples, JSON_FLAG, type Perform } from "./common.ts";

export function addDoctor(program: Command, perform: Perform): void {
  program
    .command("doctor")
    .description("say what works here, and what to do about the rest")
    .option("--fix [runtime]", "set up the sandbox; or install codex, claude-code or qwen-code from npm")
    .option("-y, --yes", "use sudo without asking")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("paddock doctor --fix", "paddock doctor --fix codex"))
    .action((flags) =>
      perform(async (context) => (await import("../commands/doctor.ts")).doctor(context, flags)),
    );
}

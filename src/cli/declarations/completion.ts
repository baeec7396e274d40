import { Argument, type Command } from "commander";
import { candidatesFor } from "../completion/candidates.ts";
import { COMPLETION_SCRIPTS } from "../completion/scripts.ts";
import { examples, type Perform } from "./common.ts";

export function addCompletion(program: Command, perform: Perform): void {
  const print = (lines: string[]) =>
    perform(async ({ terminal }) => {
      for (const line of lines) terminal.out.line(line);
      return 0;
    });
  program
    .command("completion")
    .description("print the script that makes Tab complete commands and flags")
    .addArgument(new Argument("<shell>", "your shell").choices(Object.keys(COMPLETION_SCRIPTS)))
    .addHelpText(
      "after",
      examples(
        'eval "$(paddock completion bash)"   # in ~/.bashrc',
        'eval "$(paddock completion zsh)"    # in ~/.zshrc',
        "paddock completion fish | source    # in ~/.config/fish/config.fish",
      ),
    )
    .action((shell: keyof typeof COMPLETION_SCRIPTS) => print([COMPLETION_SCRIPTS[shell]]));
  program
    .command("complete", { hidden: true })
    .argument("[words...]")
    .action((words: string[]) =>
      print(candidatesFor(program, words).map(({ word, description }) => `${word}\t${description}`)),
    );
}

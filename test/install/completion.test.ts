import { join } from "node:path";
import { test } from "vitest";
import { startOnTerminal } from "../support/terminal.ts";
import { CLI, requireProgram, World, writeFiles } from "../support/world.ts";

test.each([
  ["bash", ".bashrc", 'eval "$(paddock completion bash)"; PS1=ready:'],
  ["zsh", ".zshrc", 'eval "$(paddock completion zsh)"; PS1=ready:'],
  [
    "fish",
    ".config/fish/config.fish",
    "paddock completion fish | source; function fish_prompt; echo ready:; end",
  ],
])("Tab in %s completes a command, a flag, a choice and a file", async (shell, file, line) => {
  const world = new World({ "strict.yaml": "" });
  writeFiles(world.userHome, {
    [file]: `${line}\n`,
    // Without this folder, fish reads every manual page in the background.
    ".local/share/fish/generated_completions/none": "",
    "bin/paddock": `#!/bin/sh\ncase $1 in complet*) exec node ${CLI} "$@";; *) echo "ran[$*]";; esac\n`,
  });
  world.command = [requireProgram(shell), "-i"];
  const session = startOnTerminal(world, [], { PATH: `${join(world.userHome, "bin")}:${world.env.PATH}` });
  await session.shows("ready:");
  session.type("paddock cha\t--runt\tqw\t--policy str\t\n");
  await session.shows("ran[chat --runtime qwen-code --policy strict.yaml]");
  session.type("exit\n");
  await session.finished;
});

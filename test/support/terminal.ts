import { expect } from "vitest";
import { shellWord } from "../../src/base/wording.ts";
import { eventually } from "./processes.ts";
import { requireProgram } from "./world.ts";

/** Starts the CLI on a real pseudo-terminal. `printed` is every byte that the terminal received. */
export function startOnTerminal(world, args, env = {}, { columns = 80, rows = 24 } = {}) {
  const { command } = world;
  const line = `stty cols ${columns} rows ${rows}; exec ${[...command, ...args].map(shellWord).join(" ")}`;
  world.command = [requireProgram("script"), "--quiet", "--return", "--command", line, "/dev/null"];
  const run = world.start([], { stdin: "open", env: { TERM: "xterm", ...env } });
  world.command = command;
  return {
    ...run,
    type: (keys) => run.child.stdin.write(keys),
    shows: (text) => eventually(() => expect(run.printed()).toMatch(text)),
  };
}

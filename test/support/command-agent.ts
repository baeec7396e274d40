import { writeFiles } from "./world.ts";

/** Makes a program the world's default agent. `more` is added to its agent file. */
export function useCommand(world, command, more = {}) {
  writeFiles(world.home, { "agents/default.yaml": JSON.stringify({ runtime: "command", command, ...more }) });
}

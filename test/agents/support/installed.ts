import { realpathSync } from "node:fs";
import { join } from "node:path";
import { agentsFolder } from "../../../scripts/agents.mjs";

export { agentsFolder };

/** The node_modules that an agent's program is installed in. */
export function modulesOf(program) {
  return /^.*?\/node_modules(?=\/)/.exec(realpathSync(join(agentsFolder(), program)))[0];
}

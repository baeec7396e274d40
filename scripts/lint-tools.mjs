// The real actionlint and ShellCheck, for the test of the GitHub Actions workflow.
import { join } from "node:path";
import { installTools, toolsFolder } from "./conda-tools.mjs";

/** The folder of both programs. They are installed if they are missing. */
export function lintTools() {
  const folder = toolsFolder("lint");
  installTools(folder, ["actionlint", "shellcheck"]);
  return join(folder, "bin");
}

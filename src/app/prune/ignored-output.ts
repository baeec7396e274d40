import type { StageState } from "../../workspace/staging/state.ts";

/** What tools fetch or make again by themselves. A commit in `.git` is among the changes too, by its files. */
const REMADE = [
  ".git",
  "node_modules",
  ".venv",
  "venv",
  "__pycache__",
  ".cache",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".tox",
  ".gradle",
];
const REMADE_ENDINGS = [".pyc", ".egg-info", ".tsbuildinfo"];

/** Whether the agent wrote ignored files that may be its result, such as a report in `dist`. */
export function hasIgnoredOutput({ kept }: StageState): boolean {
  return kept.some((path) => !path.split("/").some(isRemade));
}

function isRemade(name: string): boolean {
  return REMADE.includes(name) || REMADE_ENDINGS.some((ending) => name.endsWith(ending));
}

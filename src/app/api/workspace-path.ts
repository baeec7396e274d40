import { LIMITS } from "../../base/limits.ts";
import { isPlainPath, isWithin } from "../../base/paths.ts";
import { textUpTo } from "../../sessions/turn-terms.ts";
import { hasLossyName } from "../../workspace/walk.ts";

export const workspacePath = textUpTo(LIMITS.workspacePathBytes).refine(
  (path) => isPlainPath(path) && !isWithin("~", path) && !hasLossyName(path),
  "must be a path from the workspace's root as the diff shows it, such as src/main.ts",
);

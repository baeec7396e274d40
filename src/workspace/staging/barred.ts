import type { LeftOut } from "../../events/schema.ts";
import type { FileRules } from "../../policy/file-rules.ts";

/** Why a change to this path can never be applied, if it cannot. Inside `.git`, that folder is what is named. */
export function barredChange(path: string, rules: FileRules): LeftOut | undefined {
  const kind = rules.ofFile(path)?.kind;
  const gitFolder = gitFolderOf(path);
  if (gitFolder !== undefined) return { path: gitFolder, reason: "git" };
  return kind === "denied" || kind === "read_only" ? { path, reason: kind } : undefined;
}

/** The outermost `.git` that is or holds this path. */
export function gitFolderOf(path: string): string | undefined {
  return /^(.*?\/)??\.git(?=\/|$)/is.exec(path)?.[0];
}

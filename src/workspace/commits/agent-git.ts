import { join } from "node:path";
import { filesOf, headPathOf, readGitFile, resolveRef, targetOf } from "../git/refs.ts";
import type { Repository } from "../git/repository.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { TurnRecord } from "../staging/state.ts";

/** Where a turn's writes to the repository's common folder went. Nothing below `root` is trusted. */
export interface AgentGit {
  root: string;
  folder: string;
}

/** The commit that the agent left checked out, if its own writes decide that. It reads a few small files. */
export function agentTip({ root, folder }: AgentGit, repository: Repository, turn: TurnRecord) {
  const isWritten = (path: string) => statWithoutLinks(root, join(folder, path)) !== undefined;
  const read = (path: string) =>
    isWritten(path) || turn.layer === "copy"
      ? readGitFile(root, join(folder, path))
      : filesOf(repository)(path);
  const headPath = headPathOf(repository);
  if (isWritten(headPath)) return resolveRef(read, read(headPath));
  // An overlay shows the user's own HEAD, which may have gone to another branch since the agent committed.
  const heads = [read(headPath), turn.head].filter((text) => targetOf(text) !== undefined);
  const moved = heads.find((text) => isWritten(targetOf(text) ?? ""));
  if (moved !== undefined) return resolveRef(read, moved);
  return isWritten("packed-refs") ? resolveRef(read, turn.head) : undefined;
}

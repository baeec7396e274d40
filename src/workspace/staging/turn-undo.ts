import { LIMITS } from "../../base/limits.ts";
import { withReviewedOnly } from "../commits/history.ts";
import type { Stage } from "./stage.ts";
import { byPath, type Change, type StageState, sameEntry, tidyChanges } from "./state.ts";

/** The stage's turns, with the one that has just led to `changes`, unless that changed nothing. */
export function withTurn(state: StageState, changes: readonly Change[]): StageState["turns"] {
  const earlier = byPath(state.changes);
  const was: Change[] = [];
  for (const { path, before, after } of changes) {
    const known = earlier.get(path) ?? { path, before, after: before };
    earlier.delete(path);
    if (!sameEntry(known.after, after)) was.push(known);
  }
  const turn = { was: [...was, ...earlier.values()], applies: state.applied.length };
  return turn.was.length === 0 ? state.turns : latestOf([...state.turns, turn]);
}

/** Every command reads the whole state, so a run of large turns must not multiply its size. */
function latestOf(turns: StageState["turns"]): StageState["turns"] {
  const kept = turns.slice(-LIMITS.undoTurns);
  const paths = () => kept.reduce((sum, { was }) => sum + was.length, 0);
  while (kept.length > 1 && paths() > LIMITS.undoPaths) kept.shift();
  return kept;
}

/** `applied` are those of the turn's paths that have reached the project since. With any, nothing is done. */
export function revertLastTurn(stage: Stage): { paths: string[]; applied: string[] } | undefined {
  const state = stage.read();
  const last = state.turns.at(-1);
  if (!last) return undefined;
  const paths = last.was.map(({ path }) => path).sort();
  const since = state.applied.slice(last.applies).flatMap(({ changes }) => changes);
  const written = new Set(since.map(({ path }) => path));
  const applied = paths.filter((path) => written.has(path));
  if (applied.length > 0) return { paths, applied };

  const changes = byPath(state.changes);
  // The base stays as it is now, since an earlier apply may have been undone.
  for (const was of last.was) changes.set(was.path, { ...(changes.get(was.path) ?? was), after: was.after });
  stage.write({
    ...withReviewedOnly(state, paths),
    changes: tidyChanges(changes.values()),
    turns: state.turns.slice(0, -1),
  });
  stage.prune();
  return { paths, applied };
}

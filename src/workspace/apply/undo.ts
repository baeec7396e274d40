import { joined } from "../commits/history.ts";
import type { Stage } from "../staging/stage.ts";
import { byPath, sameEntry, tidyChanges } from "../staging/state.ts";
import { commit } from "./journal.ts";
import { type Conflict, causeOf, obstaclesTo, planTransition, reversed } from "./plan.ts";

export interface UndoReport {
  /** Empty if there are conflicts: then nothing was written. */
  restored: string[];
  conflicts: Conflict[];
  /** The branch that the changes had gone to, which stays as it is. */
  branch?: string;
}

/** Takes the stage's last apply back out of the project, and stages its changes again. */
export function undoLastApply(stage: Stage): UndoReport | undefined {
  const { root } = stage.project;
  const state = stage.read();
  const last = state.applied.at(-1);
  if (!last) return undefined;

  const back = reversed(last.transition);
  const conflicts: Conflict[] = [];
  const steps = back.steps.filter(({ path, from, to }) => {
    const current = stage.blobs.capture(root, path);
    if (sameEntry(current, from)) return true;
    if (!sameEntry(current, to)) {
      const reason = "it was changed after the apply";
      conflicts.push({ path, cause: causeOf(from, current), reason, mergeable: false, clean: false });
    }
    return false;
  });
  conflicts.push(...obstaclesTo(root, steps));
  if (conflicts.length > 0) return { restored: [], conflicts };

  // The folders go back exactly as they were, along with any that the user has since removed.
  const needed = planTransition(root, steps).foldersMade;
  const foldersMade = new Map([...needed, ...back.foldersMade].map((folder) => [folder.path, folder]));
  const outermostFirst = [...foldersMade.values()].sort((a, b) => (a.path < b.path ? -1 : 1));

  const changes = byPath(state.changes);
  for (const change of last.changes) {
    // A later turn may have taken the file further.
    const later = changes.get(change.path);
    changes.set(change.path, later ? { ...change, after: later.after } : change);
  }
  const applied = state.applied.slice(0, -1);
  const turns = state.turns.map((turn) => ({ ...turn, applies: Math.min(turn.applies, applied.length) }));
  const history = joined(last.history, state.history);
  const next = { ...state, changes: tidyChanges(changes.values()), applied, turns, history };
  commit(stage, { ...back, steps, foldersMade: outermostFirst }, next);
  return { restored: last.changes.map(({ path }) => path), conflicts: [], branch: last.branch?.name };
}

import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { writeStateFile } from "../../base/state-files.ts";
import type { Project } from "../project.ts";
import { readStageFile, Stage } from "../staging/stage.ts";
import { type StageState, sameEntry, type Transition, transition } from "../staging/state.ts";
import { journalFile } from "./journal-file.ts";
import { reversed } from "./plan.ts";
import { removeTemporaries, writeProject } from "./write-project.ts";

const journal = z.object({ sessionId: z.string(), transition });

function nextStateFile(stage: Stage): string {
  return join(stage.folder, "next.json");
}

/**
 * Changes the project and the stage together, or neither. The rename of the stage's next state is the
 * commit: until then the journal says what to roll back. The caller holds the project's lock.
 */
export function commit(stage: Stage, change: Transition, next: StageState): void {
  const { project, sessionId } = stage;
  writeStateFile(nextStateFile(stage), JSON.stringify(next));
  writeStateFile(journalFile(project), JSON.stringify({ sessionId, transition: change }));
  try {
    writeProject(project.root, change, stage.blobs);
    renameSync(nextStateFile(stage), stage.stateFile);
  } catch (error) {
    rollBackInterrupted(project);
    throw error;
  }
  rmSync(journalFile(project));
}

/** Rolls back an apply or an undo that did not reach its commit, and names its session. */
export function rollBackInterrupted(project: Project): string | undefined {
  const entry = readStageFile(journalFile(project), journal);
  if (!entry) return undefined;
  const stage = new Stage(project, entry.sessionId);
  const isUncommitted = existsSync(nextStateFile(stage));
  if (isUncommitted) {
    removeTemporaries(project.root, entry.transition);
    // Only what was written is put back: the user may have edited a file since.
    const back = reversed(entry.transition);
    const steps = back.steps.filter(({ path, from }) =>
      sameEntry(stage.blobs.capture(project.root, path), from),
    );
    writeProject(project.root, { ...back, steps }, stage.blobs);
  }
  rmSync(journalFile(project));
  rmSync(nextStateFile(stage), { force: true });
  return isUncommitted ? entry.sessionId : undefined;
}

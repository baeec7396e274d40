import { join } from "node:path";
import type { Project } from "../project.ts";

/** Exists only while an apply or an undo is writing, or after one was killed. Every command looks for it. */
export function journalFile(project: Project): string {
  return join(project.stateFolder, "journal.json");
}

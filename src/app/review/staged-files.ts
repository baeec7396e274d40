import * as z from "zod";
import { PaddockError } from "../../base/errors.ts";
import type { SessionRecord } from "../../sessions/records.ts";
import { findPointer } from "../../store/pointers.ts";
import { projectOfSession } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import type { App } from "../app.ts";

export const stagedFiles = z
  .int()
  .nullable()
  .describe("Null while work has yet to be collected, or if it cannot be read.");

/** What the store says of a stage that is in the bucket, of which this home may have no copy, or an old one. */
export async function storedStage({ mirror, store }: App, sessionId: string) {
  return mirror && findPointer(store, sessionId, "stage");
}

/** It holds no session and collects nothing, so a list can ask it of each item. */
export async function countStaged(
  app: App,
  session: Pick<SessionRecord, "id" | "project" | "tenant" | "status">,
) {
  const stored = await storedStage(app, session.id);
  if (stored) return session.status === "running" ? null : stored.staged_files;
  const stage = new Stage(projectOfSession(app.host, session), session.id);
  try {
    return stage.hasOpenTurn ? null : stage.read().changes.length;
  } catch (error) {
    // Its diff says what is wrong, and the rest of a list is still of use.
    if (error instanceof PaddockError) return null;
    throw error;
  }
}

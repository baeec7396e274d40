import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import { ifPresent, PaddockError } from "../../base/errors.ts";
import { sha256 } from "../../base/sha256.ts";
import { privateFolder, writeStateFile } from "../../base/state-files.ts";
import type { Project } from "../project.ts";
import { Blobs } from "./blobs.ts";
import { EMPTY_STATE, type StageState, stageState } from "./state.ts";
import { throwAway } from "./trash.ts";

/** Reads one of the stage's own JSON files. */
export function readStageFile<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
): z.output<Schema> | undefined {
  const text = ifPresent(() => readFileSync(file, "utf8"));
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    const message = `${file} is damaged, or was written by a newer version of Paddock.`;
    throw new PaddockError(
      "failed",
      message,
      "Upgrade Paddock, or delete that file's folder to drop its work.",
      { cause },
    );
  }
}

/** One session's staged work. Reviewing and applying need only this, and neither a sandbox nor a layer. */
export class Stage {
  readonly folder: string;
  readonly stateFile: string;
  /** Holds the layer while a turn runs, after it was killed, or while it rests. */
  readonly turnFolder: string;
  /** The last turn's record, while its layer stands with all its work collected. The kept paths are then in the layer. */
  readonly restingFile: string;
  readonly keptFolder: string;
  /** Kept files that the turn may not see. */
  readonly heldFolder: string;
  readonly blobs: Blobs;

  constructor(
    readonly project: Project,
    readonly sessionId: string,
  ) {
    this.folder = join(project.stateFolder, "stages", sessionId);
    this.stateFile = join(this.folder, "stage.json");
    this.turnFolder = join(this.folder, "turn");
    this.restingFile = join(this.turnFolder, "resting.json");
    this.keptFolder = join(this.folder, "kept");
    this.heldFolder = join(this.turnFolder, "held");
    this.blobs = new Blobs(join(this.folder, "blobs"));
  }

  static allOf(project: Project): Stage[] {
    const ids = ifPresent(() => readdirSync(join(project.stateFolder, "stages"))) ?? [];
    return ids.map((id) => new Stage(project, id));
  }

  /** There may be work that the state does not have yet. */
  get hasOpenTurn(): boolean {
    return existsSync(this.turnFolder) && !this.hasRestingLayer;
  }

  get hasRestingLayer(): boolean {
    return existsSync(this.restingFile);
  }

  /** It comes before any change to a resting layer, so that no turn can take up half of one. */
  endRest(): void {
    rmSync(this.restingFile, { force: true });
  }

  read(): StageState {
    return readStageFile(this.stateFile, stageState) ?? EMPTY_STATE;
  }

  /** Changes whenever the state does. */
  digest(): string {
    return sha256(ifPresent(() => readFileSync(this.stateFile)) ?? "");
  }

  write(state: StageState): void {
    privateFolder(this.folder);
    writeStateFile(this.stateFile, JSON.stringify(state));
  }

  /** Frees the disk of what the state no longer names. */
  prune(): void {
    const { changes, kept, leftOut, applied, turns, history } = this.read();
    if (kept.length === 0) throwAway(this.project, this.keptFolder);
    const isEmpty = [changes, kept, leftOut, applied, turns, history?.commits ?? []].every(
      (list) => list.length === 0,
    );
    if (isEmpty && !existsSync(this.turnFolder)) throwAway(this.project, this.folder);
  }

  /** Drops the staged work, and keeps the means to undo earlier applies. */
  discard(): void {
    const { applied, changes, runRules, branches } = this.read();
    this.endRest();
    throwAway(this.project, this.turnFolder);
    throwAway(this.project, this.keptFolder);
    if (applied.length === 0) {
      throwAway(this.project, this.folder);
      return;
    }
    // An undo stages again what was applied, and must not bring back the hunks that are dropped now.
    const taken = new Map(changes.map(({ path, before }) => [path, before]));
    for (const change of applied.flatMap((record) => record.changes)) {
      const after = taken.get(change.path);
      if (after !== undefined) change.after = after;
    }
    this.write({ ...EMPTY_STATE, applied, runRules, branches });
  }
}

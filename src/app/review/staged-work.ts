import { resolve } from "node:path";
import type { AuditEntry } from "../../audit/entry.ts";
import { pathDetails } from "../../audit/from-event.ts";
import { printableLine } from "../../base/control-characters.ts";
import { explain, PaddockError } from "../../base/errors.ts";
import { userPath } from "../../base/host.ts";
import { beneath, isWithin } from "../../base/paths.ts";
import { actorOf } from "../../base/user-name.ts";
import { listSome } from "../../base/wording.ts";
import type { EventBody } from "../../events/schema.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { bubblewrap } from "../../sandbox/bubblewrap/bubblewrap.ts";
import type { Session } from "../../sessions/session.ts";
import {
  type ApplyOptions,
  type ApplyReport,
  applyStage,
  unacceptedPaths,
} from "../../workspace/apply/apply.ts";
import type { Conflict } from "../../workspace/apply/plan.ts";
import { type UndoReport, undoLastApply } from "../../workspace/apply/undo.ts";
import type { Project } from "../../workspace/project.ts";
import { patchOf } from "../../workspace/review/patch.ts";
import { type FileReview, type Review, reviewStage } from "../../workspace/review/review.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import { StagedTurn } from "../../workspace/staging/staged-turn.ts";
import { revertLastTurn } from "../../workspace/staging/turn-undo.ts";
import type { App } from "../app.ts";
import { writingProject } from "./recovery.ts";
import { type Reviewed, reviewCommand, reviewedOn } from "./review-command.ts";

/** A session's stage, with the work of any killed turn collected. The caller holds the session. */
export async function recoverStage(app: App, project: Project, sessionId: string): Promise<Stage> {
  const stage = new Stage(project, sessionId);
  const files = app.mirror?.filesOf(sessionId);
  await files?.fetch();
  await StagedTurn.recover(stage, app.host, () => bubblewrap(app.host, project.root), app.redactor);
  await files?.store();
  return stage;
}

export function conflictError(conflicts: readonly Conflict[], remedy: string): PaddockError {
  const listed = listSome(
    conflicts.map(({ path, reason }) => `${path} (${reason})`),
    10,
  );
  return new PaddockError("failed", `Conflict, so nothing was written: ${printableLine(listed)}.`, remedy);
}

export function applyConflictError(
  conflicts: readonly Conflict[],
  session: Reviewed,
  { hunks, accept = [] }: ApplyOptions,
): PaddockError {
  const choice = [
    ...(hunks ? ["--hunks", hunks.join(",")] : []),
    ...accept.flatMap((path) => ["--accept", path]),
  ];
  const command = reviewCommand("apply", session, "--merge", ...choice);
  const remedy = conflicts.every(({ mergeable }) => mergeable)
    ? `Run \`${command}\` to join both sets of edits.`
    : "Put those files back as they were, or leave them out with `paddock apply --hunks`.";
  return conflictError(conflicts, remedy);
}

export function markedError(paths: readonly string[], undo: string): PaddockError {
  return new PaddockError(
    "failed",
    `Conflict: your edits overlap the staged ones, and both are now between conflict markers in ${printableLine(listSome(paths))}.`,
    `Resolve them in your editor, or go back with \`${undo}\`.`,
  );
}

export function undoConflictError(conflicts: readonly Conflict[]): PaddockError {
  return conflictError(conflicts, "Put those files back as the apply left them, then undo again.");
}

/** What a person can do with a held session's staged changes. Each action is logged. */
export class StagedWork {
  constructor(
    private readonly app: App,
    readonly session: Session,
    readonly stage: Stage,
    readonly rules: FileRules,
    /** Puts the session's trail under its policy, unless a turn has. Looking at the work does not need it. */
    readonly govern?: () => Promise<void>,
  ) {}

  get sessionId(): string {
    return this.session.id;
  }

  get reviewed(): Reviewed {
    return reviewedOn(this.app.host, this.session.id);
  }

  review(): Review {
    return reviewStage(this.stage, this.rules);
  }

  patch(file: FileReview): Buffer {
    return patchOf(file, this.stage.blobs);
  }

  /** The governing paths of a change that these `--accept` values do not name. */
  unaccepted(file: FileReview, accept: readonly string[]): string[] {
    return unacceptedPaths(file, this.rules, this.projectPaths(accept));
  }

  /** The `--accept` values that name no staged file, which are most likely typing mistakes. */
  strays(accept: readonly string[]): string[] {
    return accept.filter((name) => this.projectPaths([name]).length === 0);
  }

  requireAccepted(accept: readonly string[]): void {
    const [stray] = this.strays(accept);
    if (stray === undefined) return;
    throw new PaddockError(
      "usage",
      `--accept ${stray} names no staged file.`,
      "Run `paddock diff` to see the paths.",
    );
  }

  async apply(options: ApplyOptions): Promise<ApplyReport> {
    const accept = this.projectPaths(options.accept ?? []);
    const details = { hunks: options.hunks?.join(","), merge: options.merge, accept };
    const write = () => applyStage(this.stage, this.rules, { ...options, accept });
    return this.#write("apply", details, write, ({ applied: paths, hunks_left }) => {
      const accepted = paths.filter((path) => this.rules.ofFile(path)?.kind === "governing");
      return paths.length > 0 ? { type: "applied", paths, accepted, hunks_left } : undefined;
    });
  }

  undo(): Promise<UndoReport | undefined> {
    const write = () => undoLastApply(this.stage);
    return this.#write("undo", undefined, write, (report) =>
      report?.restored.length ? { type: "undone", paths: report.restored } : undefined,
    );
  }

  /** Takes the last turn's changes out of the stage. The project is not touched. */
  async revertTurn(): Promise<{ paths: string[] } | undefined> {
    await this.govern?.();
    const outcome = revertLastTurn(this.stage);
    if (!outcome) return undefined;
    const { paths, applied } = outcome;
    if (applied.length > 0) {
      throw new PaddockError(
        "usage",
        `The last turn cannot be taken back: changes to ${printableLine(listSome(applied))} have been applied since.`,
        `Run \`paddock undo ${this.sessionId}\` first, which takes the last apply back out of the project.`,
      );
    }
    await this.session.files?.store();
    await logReview(this.session, { type: "reverted", paths });
    return { paths };
  }

  /** The request is recorded first, since under `audit.required` nothing may be written without a record. */
  async #write<Report extends { conflicts: Conflict[] } | undefined>(
    name: "apply" | "undo",
    details: AuditEntry["details"],
    write: () => Report,
    eventOf: (report: Report) => EventBody | undefined,
  ): Promise<Report> {
    const { audit, id, project } = this.session;
    const about = { project, session: id, user: actorOf(this.app) };
    await this.govern?.();
    await audit.announce({ kind: `${name}_requested`, ...about, details });
    const failure = { kind: `${name}_failed`, ...about, outcome: "failed" } as const;
    try {
      const log = (report: Report) => {
        const event = eventOf(report);
        if (event) this.session.log.append(event);
      };
      const report = await writingProject(this.app, this.stage.project, write, { sessionId: id, log });
      // The files have changed already, so a failure here is only a warning.
      if (this.session.log.hasQueued) await audit.flush();
      const paths = report?.conflicts.map(({ path }) => path) ?? [];
      if (paths.length > 0) audit.add({ ...failure, reason: "conflict", details: pathDetails(paths) });
      return report;
    } catch (error) {
      audit.add({ ...failure, reason: explain(error).message });
      throw error;
    }
  }

  /** A name may be as the diff shows it, from the project's root, or as the shell completes it. */
  projectPaths(names: readonly string[]): string[] {
    if (names.length === 0) return [];
    const { root } = this.stage.project;
    const staged = this.stage.read().changes.map(({ path }) => path);
    return names.flatMap((name) => {
      const readings = [resolve(root, name), userPath(this.app.host, name)].flatMap(
        (path) => beneath(root, path) ?? [],
      );
      return readings.find((path) => staged.some((file) => isWithin(path, file))) ?? [];
    });
  }
}

export async function logReview(session: Session, event: EventBody): Promise<void> {
  session.log.append(event);
  // The files have changed already, so a failure here is only a warning.
  await session.audit.flush();
}

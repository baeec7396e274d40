import { lstatSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../base/host.ts";
import { newId } from "../../base/ids.ts";
import { ancestorsOf, beneath } from "../../base/paths.ts";
import { privateFolder, removeTree, writeStateFile } from "../../base/state-files.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import type { Backend, Mount } from "../../sandbox/backend.ts";
import {
  credentialMounts,
  gitSettingMounts,
  outsideRepositoryMounts,
  skipMaskedCommand,
} from "../git/inside.ts";
import { findGit, readSmallFile } from "../git/repository.ts";
import { statWithoutLinks } from "../no-follow.ts";
import type { Survey } from "../survey.ts";
import { listFiles } from "../walk.ts";
import type { Workspace } from "../workspace.ts";
import { barredChange } from "./barred.ts";
import { collect } from "./collect.ts";
import { CopyLayer } from "./copy-layer.ts";
import { clearWay, type Layer } from "./layer.ts";
import { Originals } from "./originals.ts";
import { OverlayLayer } from "./overlay-layer.ts";
import { readStageFile, type Stage } from "./stage.ts";
import { type StageState, type TurnRecord, turnRecord } from "./state.ts";

export type LayerKind = TurnRecord["layer"];

/** A turn's layer, from its making out of the stage to its collection back into it. */
export class StagedTurn {
  readonly #layer: Layer;
  readonly #originals: Originals;
  readonly #stopKeeping = new AbortController();
  #keeping: Promise<void> | undefined;

  private constructor(
    private readonly stage: Stage,
    private readonly record: TurnRecord,
    host: Host,
    backend: () => Backend,
  ) {
    const { root } = stage.project;
    const folder = stage.turnFolder;
    this.#layer =
      record.layer === "overlay"
        ? new OverlayLayer(folder, stage.project, backend)
        : new CopyLayer(folder, stage.project);
    this.#originals = new Originals(folder, root, record.startedAt, findGit(host, root));
  }

  /** Makes a new layer that shows the project as it is now, with the stage's earlier work on top. */
  static async begin(stage: Stage, survey: Survey, kind: LayerKind, backend: Backend): Promise<StagedTurn> {
    const exclude = survey.repository && readSmallFile(join(survey.repository.commonFolder, "info/exclude"));
    const record: TurnRecord = {
      id: newId(),
      layer: kind,
      startedAt: survey.takenAt,
      patterns: survey.scan.rules.patterns,
      ignores: `${survey.git.globalIgnores}\n${exclude ?? ""}`,
    };
    const turn = new StagedTurn(stage, record, survey.host, () => backend);
    try {
      privateFolder(stage.turnFolder);
      turn.#originals.begin(survey);
      await turn.#layer.create(survey.scan);
      await turn.#restore(stage.read(), survey.scan.rules);
      turn.#layer.seal();
      writeStateFile(recordFile(stage), JSON.stringify(record), { durable: false });
    } catch (error) {
      turn.abandon();
      throw error;
    }
    return turn;
  }

  /** Where a copy is on the host. With no sandbox to put it at the project's path, commands run there. */
  static copyPath(stage: Stage): string {
    return new CopyLayer(stage.turnFolder, stage.project).tree;
  }

  /** Collects the work of a turn that was killed, or that ended on a full disk. */
  static async recover(stage: Stage, host: Host, backend: () => Backend): Promise<void> {
    if (!stage.hasOpenTurn) return;
    const record = readStageFile(recordFile(stage), turnRecord);
    if (record) await new StagedTurn(stage, record, host, backend).finish();
    else removeTree(stage.turnFolder);
  }

  get layerKind(): LayerKind {
    return this.record.layer;
  }

  workspace(survey: Survey): Workspace {
    const { root } = survey.project;
    const { scan } = survey;
    const locked = scan.read_only.filter(({ path, type }) => type !== "link" && this.#canMountAt(path));
    const isMountable = ({ target }: Mount) => this.#canMountAt(beneath(root, target) ?? "");
    return {
      setup: () => this.#skipMasked(survey),
      mounts: [
        ...this.#layer.mounts(scan, locked),
        ...credentialMounts(survey).filter(isMountable),
        ...outsideRepositoryMounts(survey, this.record.layer === "overlay"),
        ...gitSettingMounts(survey, []),
      ],
    };
  }

  /** Starts to keep, in the background, what is needed to merge with edits that the user makes meanwhile. */
  keepOriginals(survey: Survey): void {
    this.#keeping = this.#originals.keep(survey, this.#stopKeeping.signal).catch(() => {});
  }

  /** Call only when no process of the sandbox is left. If it fails, `recover` can try again. */
  async finish(): Promise<void> {
    this.#stopKeeping.abort();
    await this.#keeping;
    const { stage, record } = this;
    const state = stage.read();
    if (state.turn !== record.id) {
      const parts = { layer: this.#layer, originals: this.#originals, blobs: stage.blobs };
      stage.write(await collect({ root: stage.project.root, turn: record, ...parts }, state));
    }
    this.abandon();
  }

  /** Puts the kept paths away and removes the layer, with whatever in it has not been collected. */
  abandon(): void {
    const { stage } = this;
    for (const path of stage.read().kept) {
      if (!statWithoutLinks(this.#layer.tree, path) || statWithoutLinks(stage.keptFolder, path)) continue;
      renameSync(
        join(this.#layer.tree, path),
        clearWay(privateFolder(stage.keptFolder), path, stage.project.root),
      );
    }
    rmSync(recordFile(stage), { force: true });
    this.#layer.release();
    removeTree(stage.turnFolder);
    stage.prune();
  }

  async #restore(state: StageState, rules: FileRules): Promise<void> {
    const { tree } = this.#layer;
    const { project, keptFolder, blobs } = this.stage;
    const changes = state.changes.filter(({ path }) => !barredChange(path, rules));
    // Deletions first, since a file may have given way to a folder of the same name, or the reverse.
    for (const { path } of changes.filter(({ after }) => after === null)) {
      clearWay(tree, path, project.root);
      await this.#layer.markDeleted(path);
    }
    for (const { path, after } of changes)
      if (after) blobs.writeOut(after, clearWay(tree, path, project.root));

    for (const path of state.kept) {
      if (!statWithoutLinks(keptFolder, path)) continue;
      renameSync(join(keptFolder, path), clearWay(tree, path, project.root));
      // The policy may have grown stricter since these were written.
      const files = lstatSync(join(tree, path)).isDirectory() ? listFiles(tree, path) : [path];
      for (const file of files) if (rules.ofFile(file)?.kind === "denied") removeTree(join(tree, file));
    }
  }

  async #skipMasked(survey: Survey) {
    if (survey.scan.denied.length === 0) return undefined;
    await this.#originals.listTracked(survey);
    return skipMaskedCommand(survey, this.#originals.tracked.keys());
  }

  /** Bubblewrap would follow a link that the agent left on the way to a mount point. */
  #canMountAt(path: string): boolean {
    return [...ancestorsOf(path), path].every((part) => {
      const stats = statWithoutLinks(this.#layer.tree, part);
      return !stats || stats.isDirectory() || (part === path && stats.isFile());
    });
  }
}

function recordFile(stage: Stage): string {
  return join(stage.turnFolder, "turn.json");
}

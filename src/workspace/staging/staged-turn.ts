import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { ifPresent } from "../../base/errors.ts";
import type { Host } from "../../base/host.ts";
import { newId } from "../../base/ids.ts";
import { ancestorsOf, beneath } from "../../base/paths.ts";
import type { Redactor } from "../../base/redactor.ts";
import { privateFolder, unlockFolders, writeStateFile } from "../../base/state-files.ts";
import type { LayerKind } from "../../events/layer-kind.ts";
import type { Backend, Mount } from "../../sandbox/backend.ts";
import { type AgentGit, agentTip } from "../commits/agent-git.ts";
import { settled, withCaptured } from "../commits/history.ts";
import { Indexes } from "../git/indexes.ts";
import {
  credentialMounts,
  gitSettingMounts,
  liesOutside,
  outsideRepositoryMounts,
  skipMaskedCommand,
} from "../git/inside.ts";
import { headCommitOf, headStampOf } from "../git/refs.ts";
import { findGit, findRepository } from "../git/repository.ts";
import { statWithoutLinks } from "../no-follow.ts";
import { outerIgnoresOf, type Survey } from "../survey.ts";
import type { Workspace } from "../workspace.ts";
import { type Collected, type Collection, collect } from "./collect.ts";
import { CopyLayer } from "./copy-layer.ts";
import type { Layer } from "./layer.ts";
import { Originals } from "./originals.ts";
import { OverlayLayer } from "./overlay-layer.ts";
import { dropStaleKept, putKeptAway, restoreInto } from "./restore.ts";
import { readStageFile, type Stage } from "./stage.ts";
import { type StageState, type TurnRecord, turnRecord } from "./state.ts";
import { throwAway } from "./trash.ts";

/** A turn's layer, from its making out of the stage to its collection back into it. */
export class StagedTurn {
  readonly #layer: Layer;
  readonly #originals: Originals;
  readonly #git: string | undefined;
  /** Takes the writes to a repository that lies outside the project. */
  readonly #outside: { folder: string; work: string };
  #stopKeeping = new AbortController();
  /** Ignored paths and `.git` from earlier turns that this one cannot have. */
  dropped: string[] = [];
  #keeping: Promise<void> | undefined;
  /** What the stage's state was when the layer came to rest. */
  #restedAt: string | undefined;

  private constructor(
    private readonly stage: Stage,
    private record: TurnRecord,
    host: Host,
    backend: () => Backend,
    private redactor: Redactor,
  ) {
    const { root } = stage.project;
    const folder = stage.turnFolder;
    this.#layer = layerOf(record.layer, stage, backend);
    this.#git = findGit(host, root);
    this.#outside = { folder: join(folder, "repository"), work: join(folder, "repository-work") };
    const prefixes = record.checkouts.map(({ prefix }) => prefix);
    const indexes = new Indexes(folder, root, prefixes, this.#git);
    this.#originals = new Originals(folder, root, record.startedAt, indexes);
  }

  /** Makes a new layer that shows the project as it is now, with the stage's earlier work on top. */
  static async begin(
    stage: Stage,
    survey: Survey,
    kind: LayerKind,
    backend: Backend,
    redactor: Redactor,
  ): Promise<StagedTurn> {
    StagedTurn.removeResting(stage);
    const record = recordOf(survey, kind);
    const turn = new StagedTurn(stage, record, survey.host, () => backend, redactor);
    try {
      privateFolder(stage.turnFolder);
      turn.#originals.begin(survey);
      await turn.#layer.create(survey.scan);
      turn.dropped = dropStaleKept(stage, record);
      settleCommits(stage);
      if (kind === "overlay" && liesOutside(survey.project.root, survey.repository)) {
        for (const folder of Object.values(turn.#outside)) privateFolder(folder);
      }
      await restoreInto(turn.#layer, stage, survey.scan.rules);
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
  static async recover(stage: Stage, host: Host, backend: () => Backend, redactor: Redactor): Promise<void> {
    if (!stage.hasOpenTurn) return;
    const record = readStageFile(recordFile(stage), turnRecord);
    if (record) return new StagedTurn(stage, record, host, backend, redactor).finish();
    // It died before its sandbox started, so there is no new work.
    removeCollected(stage);
  }

  /** Where the kept paths are between turns: in a layer while it rests, and put away when that goes. */
  static keptPlaces(stage: Stage): string[] {
    const layer = stage.hasRestingLayer ? stage.read().keptFrom?.layer : undefined;
    return [...(layer ? [layerOf(layer, stage, neverStarted).tree] : []), stage.keptFolder];
  }

  /** The caller holds the session. */
  static removeResting(stage: Stage): void {
    if (!stage.hasRestingLayer) return;
    stage.endRest();
    rmSync(recordFile(stage), { force: true });
    removeCollected(stage);
    stage.prune();
  }

  /** Whether the layer is still as `rest` left it. */
  get isResting(): boolean {
    return ifPresent(() => readFileSync(this.stage.restingFile, "utf8")) === JSON.stringify(this.record);
  }

  get layerKind(): LayerKind {
    return this.record.layer;
  }

  workspace(survey: Survey, isReadOnly: boolean): Workspace {
    const { root } = survey.project;
    const { scan } = survey;
    const locked = scan.read_only.filter(({ path, type }) => type !== "link" && this.#canMountAt(path));
    const isMountable = ({ target }: Mount) => this.#canMountAt(beneath(root, target) ?? "");
    const upper = isReadOnly ? "discard" : this.#outside;
    return {
      setup: () => this.#skipMasked(survey),
      mounts: [
        ...this.#layer.mounts(scan, locked),
        ...credentialMounts(survey).filter(isMountable),
        ...outsideRepositoryMounts(survey, this.record.layer === "overlay" ? upper : undefined),
        ...gitSettingMounts(survey, []),
      ],
    };
  }

  /** Starts to keep, in the background, what is needed to merge with edits that the user makes meanwhile. */
  keepOriginals(survey: Survey): void {
    this.#stopKeeping = new AbortController();
    this.#keeping = this.#originals.keep(survey, this.#stopKeeping.signal).catch(() => {});
  }

  /** Call only when no process of the sandbox is left. If it fails, `recover` can try again. */
  async finish(): Promise<void> {
    const collected = await this.#collect();
    if (collected) this.stage.write(collected.state);
    this.abandon();
  }

  /** In place of `finish`, for a layer that no process could write to. */
  async drop(): Promise<void> {
    await this.#endKeeping();
    this.abandon();
  }

  /** The work so far, while processes may still be at it. The stage is not changed, but for its blobs. */
  async glance(): Promise<StageState> {
    const { state } = await collect({ ...this.#collection(), isLive: true }, this.stage.read());
    // A folder that became a link while it was listed may have given names that are not the layer's.
    const leftOut = state.leftOut.filter(({ path }) => statWithoutLinks(this.#layer.tree, path));
    return { ...state, leftOut };
  }

  /** Collects the work while nothing runs in the sandbox, and says whether the layer can stay. If not, `finish`. */
  async rest(): Promise<boolean> {
    const { stage } = this;
    // Nothing tells whether a repository outside the project has changed, so no later turn can have this view of it.
    if (existsSync(this.#outside.folder)) return false;
    const collected = await this.#collect();
    if (!collected) return false;
    const { state, earlier, isFaithful } = collected;
    // A write waits for the disk, which a turn that changed nothing can be spared. Kept paths change unseen.
    const isSame = state.kept.length === 0 && isDeepStrictEqual({ ...state, turn: earlier.turn }, earlier);
    if (!isFaithful || !isSame) stage.write(state);
    if (!isFaithful) return false;
    renameSync(recordFile(stage), stage.restingFile);
    this.#restedAt = stage.digest();
    this.#originals.forget();
    return true;
  }

  /** Opens a resting layer for another turn, unless the rules or the stage have changed. The project must not have. */
  wake(survey: Survey, redactor: Redactor): boolean {
    const { stage } = this;
    const { id, startedAt, layer } = this.record;
    const record = { ...recordOf(survey, layer), startedAt };
    if (JSON.stringify({ ...record, id }) !== JSON.stringify(this.record)) return false;
    if (stage.digest() !== this.#restedAt) return false;
    this.record = record;
    this.redactor = redactor;
    this.dropped = [];
    writeStateFile(recordFile(stage), JSON.stringify(record), { durable: false });
    stage.endRest();
    return true;
  }

  /** Puts the kept paths away and removes the layer, with whatever in it has not been collected. */
  abandon(): void {
    const { stage } = this;
    stage.endRest();
    putKeptAway(this.#layer.tree, stage);
    rmSync(recordFile(stage), { force: true });
    this.#layer.release();
    throwAway(stage.project, stage.turnFolder);
    stage.prune();
  }

  async #endKeeping(): Promise<void> {
    this.#stopKeeping.abort();
    await this.#keeping;
  }

  #collection(): Collection {
    const { project, blobs } = this.stage;
    return { root: project.root, turn: this.record, layer: this.#layer, originals: this.#originals, blobs };
  }

  /** Gives nothing if the stage has this turn's work already. */
  async #collect() {
    await this.#endKeeping();
    const earlier = this.stage.read();
    if (earlier.turn === this.record.id) return undefined;
    const collection = this.#collection();
    const collected = await collect(collection, earlier);
    return { ...collected, state: await this.#withCommits(collection, collected), earlier };
  }

  /** Git is started only if the agent's HEAD has moved. */
  async #withCommits(collection: Collection, { state, omissionOf }: Collected): Promise<StageState> {
    const { record, redactor } = this;
    const repository = findRepository(collection.root);
    if (!repository || !this.#git) return state;
    const written: AgentGit = liesOutside(collection.root, repository)
      ? { root: this.#outside.folder, folder: "" }
      : { root: this.#layer.tree, folder: ".git" };
    unlockFolders(this.#outside.folder);
    const found = agentTip(written, repository, record);
    const tip = found === record.commit ? undefined : found;
    if (tip === state.history?.tip) return state;
    if (tip === undefined) return withCaptured(state, tip);
    const { captureCommits } = await import("../commits/capture.ts");
    const scratch = join(this.stage.turnFolder, "commits");
    const capture = { ...collection, git: this.#git, repository, written, scratch, redactor, omissionOf };
    return withCaptured(state, tip, await captureCommits(capture, tip));
  }

  async #skipMasked(survey: Survey) {
    if (survey.scan.denied.length === 0 || !survey.repository) return undefined;
    const { indexes } = this.#originals;
    await indexes.save("tracked", survey);
    const tracked = [...indexes.tracked].filter(([, file]) => file.repository === 0).map(([path]) => path);
    return skipMaskedCommand(survey, tracked);
  }

  /** Bubblewrap would follow a link that the agent left on the way to a mount point. */
  #canMountAt(path: string): boolean {
    return [...ancestorsOf(path), path].every((part) => {
      const stats = statWithoutLinks(this.#layer.tree, part);
      return !stats || stats.isDirectory() || (part === path && stats.isFile());
    });
  }
}

function recordOf(survey: Survey, kind: LayerKind): TurnRecord {
  return {
    id: newId(),
    layer: kind,
    head: survey.repository ? headStampOf(survey.repository) : "",
    commit: survey.repository && headCommitOf(survey.repository),
    ...outerIgnoresOf(survey),
    startedAt: survey.takenAt,
    patterns: survey.scan.rules.patterns,
  };
}

/** Call before the kept paths are restored. A turn that does not get the earlier `.git` adds to its commits. */
function settleCommits(stage: Stage): void {
  const state = stage.read();
  if (state.history?.tip === undefined) return;
  const continues = state.kept.includes(".git") && statWithoutLinks(stage.keptFolder, ".git")?.isDirectory();
  if (!continues) stage.write({ ...state, history: settled(state.history) });
}

function layerOf(kind: LayerKind, { turnFolder, project }: Stage, backend: () => Backend): Layer {
  return kind === "overlay"
    ? new OverlayLayer(turnFolder, project, backend)
    : new CopyLayer(turnFolder, project);
}

/** Removes a layer that holds no new work. */
function removeCollected(stage: Stage): void {
  const layer = stage.read().keptFrom?.layer;
  if (layer) putKeptAway(layerOf(layer, stage, neverStarted).tree, stage);
  throwAway(stage.project, stage.turnFolder);
}

function neverStarted(): Backend {
  throw new Error("A layer that is only removed needs no sandbox.");
}

function recordFile(stage: Stage): string {
  return join(stage.turnFolder, "turn.json");
}

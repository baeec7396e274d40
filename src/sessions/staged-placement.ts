import { isWithin } from "../base/paths.ts";
import { Serial } from "../base/serial.ts";
import { listSome } from "../base/wording.ts";
import type { LayerKind } from "../events/layer-kind.ts";
import type { EventOf } from "../events/schema.ts";
import type { FileRules } from "../policy/file-rules.ts";
import { hasOwnPaths, type Mount, type Setup } from "../sandbox/backend.ts";
import { OverlayError } from "../sandbox/bubblewrap/refusals.ts";
import { changedFile, listStage, type Review, reviewStage } from "../workspace/review/review.ts";
import { hasForeignOwners } from "../workspace/staging/owners.ts";
import type { Stage } from "../workspace/staging/stage.ts";
import { StagedTurn } from "../workspace/staging/staged-turn.ts";
import type { Placement, PlacementParts, Starter } from "./placement.ts";

export interface StagingChoice {
  /** From `config.yaml`. With none, an overlay is used where it can be mounted. */
  layer: LayerKind | undefined;
  readOnly: boolean;
  /** What the end of the turn shows of the stage. For hunks, every file must be compared. */
  shows: "hunks" | "files" | "nothing";
  /** For a stage that is lent to others' turns, whose end would not store it. */
  onCollected?(): Promise<void>;
}

export function stagedEvent(
  layer: LayerKind,
  { files, leftOut }: ReturnType<typeof listStage>,
): EventOf<"staged"> {
  return { type: "staged", layer, files: files.map(changedFile), left_out: leftOut };
}

export class StagedPlacement implements Placement {
  readonly path: string;
  /** What is staged, once the turn has closed, if its hunks are shown. */
  review: Review | undefined;
  #turn: StagedTurn | undefined;
  readonly #serial = new Serial();

  constructor(
    private readonly parts: PlacementParts,
    readonly stage: Stage,
    private readonly choice: StagingChoice,
  ) {
    this.path = hasOwnPaths(parts.backend) ? stage.project.root : StagedTurn.copyPath(stage);
  }

  async open<Started>(start: Starter<Started>): Promise<Started> {
    const preferred = this.parts.backend.strength === "none" ? "copy" : this.choice.layer;
    const rested = await this.parts.berth?.takeLayer(this.parts.survey, preferred, this.parts.log.redactor);
    if (rested) return this.#startOn(rested, start);
    if (preferred === "overlay" && this.parts.backend.sharesHost)
      throw new OverlayError("Seatbelt mounts nothing");
    if (preferred) return this.#openOn(preferred, start);
    if (!(await this.#overlayMayWork())) return this.#openOn("copy", start);
    try {
      return await this.#openOn("overlay", start);
    } catch (error) {
      // Whether these file systems can carry an overlay is known only by trying.
      if (!(error instanceof OverlayError)) throw error;
      return this.#openOn("copy", start);
    }
  }

  /** The turn's, with what earlier turns and child agents have made governing. */
  get rules(): FileRules {
    const { rules } = this.parts.survey.scan;
    const { governing } = this.stage.read().runRules;
    return governing.length > 0 ? rules.with({ governing }) : rules;
  }

  govern(paths: readonly string[], source: string): void {
    const state = this.stage.read();
    const governing = [
      ...state.runRules.governing,
      ...paths.map((value) => ({ value, source, exact: true })),
    ];
    this.stage.write({ ...state, runRules: { ...state.runRules, governing } });
  }

  /** What is staged, with what the open turn has done so far. */
  glance(): Promise<Review> {
    return this.#serial.run("", async () => reviewStage(this.stage, this.rules, await this.#turn?.glance()));
  }

  async close(): Promise<void> {
    await this.#serial.run("", async () => {});
    if (!this.#turn) return;
    await (this.parts.berth?.leaveLayer(this.#turn) ?? this.#turn.finish());
    await this.choice.onCollected?.();
    if (this.choice.shows === "nothing") return;
    const { rules } = this;
    if (this.choice.shows === "hunks") this.review = reviewStage(this.stage, rules);
    this.parts.log.append(stagedEvent(this.#turn.layerKind, this.review ?? listStage(this.stage, rules)));
  }

  /** In place of `close`, where nothing could write. */
  async drop(): Promise<void> {
    await this.#turn?.drop();
  }

  /** The command names the project, which is not always where its copy is seen. */
  #atOwnPath(setup: Setup | undefined): Setup {
    return async () => {
      const command = await setup?.();
      const placed = (word: string) => (word === this.stage.project.root ? this.path : word);
      return command && { ...command, argv: command.argv.map(placed) };
    };
  }

  async #overlayMayWork(): Promise<boolean> {
    // Even a failed try at an overlay would drop what an earlier turn kept from its copy.
    const { kept, keptFrom } = this.stage.read();
    if (kept.length > 0 && keptFrom?.layer === "copy") return false;
    const { root } = this.stage.project;
    // An overlay cannot hold its own layers.
    if (isWithin(root, this.stage.folder) || hasForeignOwners(root, this.parts.survey.scan.files)) {
      return false;
    }
    return this.parts.backend.supportsOverlay();
  }

  async #openOn<Started>(kind: LayerKind, start: Starter<Started>): Promise<Started> {
    const { survey, backend, log } = this.parts;
    return this.#startOn(await StagedTurn.begin(this.stage, survey, kind, backend, log.redactor), start);
  }

  async #startOn<Started>(turn: StagedTurn, start: Starter<Started>): Promise<Started> {
    const { survey, backend, berth } = this.parts;
    try {
      const workspace = turn.workspace(survey, this.choice.readOnly);
      const freeze: Mount[] = this.choice.readOnly ? [{ kind: "freeze", target: survey.project.root }] : [];
      // With no sandbox, git in a linked worktree would write to the user's real index.
      const setup = backend.strength === "none" ? undefined : this.#atOwnPath(workspace.setup);
      const started = await start({ setup, mounts: [...workspace.mounts, ...freeze] });
      turn.keepOriginals(survey);
      if (turn.dropped.length > 0) {
        const message = `The earlier turns' ${listSome(turn.dropped)} no longer fits the project and was dropped. The staged changes are kept.`;
        this.parts.log.warn(message);
      }
      this.#turn = turn;
      return started;
    } catch (error) {
      await berth?.vacate();
      turn.abandon();
      throw error;
    }
  }
}

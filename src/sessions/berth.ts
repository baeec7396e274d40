import { LIMITS } from "../base/limits.ts";
import type { Redactor } from "../base/redactor.ts";
import { sha256 } from "../base/sha256.ts";
import type { LayerKind } from "../events/layer-kind.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { type Order, WarmSandbox } from "../sandbox/warm-sandbox.ts";
import type { StagedTurn } from "../workspace/staging/staged-turn.ts";
import { stampProject } from "../workspace/staging/stamp.ts";
import type { Survey } from "../workspace/survey.ts";

/**
 * Where a session's sandbox and its layer wait between turns. Each is used again only if the next turn would
 * build the same one. Only the session's holder may touch the layer, but anyone may `vacate`.
 */
export class Berth {
  #warm: WarmSandbox | undefined;
  #rested: StagedTurn | undefined;
  /** What the layer was built over, if that is known. */
  #ground: string | undefined;
  #lastKind: LayerKind | undefined;
  #closing: Promise<unknown> = Promise.resolve();

  /** Without `keepsScratch`, a sandbox goes once anything has been left in its /tmp or home. */
  constructor(private readonly options = { keepsScratch: true }) {}

  get isOccupied(): boolean {
    return this.#warm !== undefined;
  }

  /** False once the layer has been removed, as by `discard`, or the sandbox has died or stirred. */
  get isIntact(): boolean {
    return this.#warm?.isFrozen === true && this.#rested?.isResting === true;
  }

  /** The last turn's layer, opened for this one, if it shows what a new one would. If not, the berth is vacated. */
  async takeLayer(
    survey: Survey,
    kind: LayerKind | undefined,
    redactor: Redactor,
  ): Promise<StagedTurn | undefined> {
    // Looking at every file of a large project takes longer than a new overlay, though not than a new copy.
    const isWorthIt =
      (kind ?? this.#lastKind) === "copy" || survey.scan.files.length <= LIMITS.warmProjectFiles;
    const stamp = isWorthIt ? await stampProject(survey) : undefined;
    const ground = stamp && sha256(`${kind} ${stamp}`);
    const rested = this.#rested;
    if (this.isIntact && ground === this.#ground && rested?.wake(survey, redactor)) {
      this.#rested = undefined;
      return rested;
    }
    await this.vacate();
    this.removeLayer();
    this.#ground = ground;
    return undefined;
  }

  async takeSandbox(order: Order): Promise<Sandbox> {
    if (this.#warm?.thaw(order)) return this.#warm.sandbox;
    await this.vacate();
    this.#warm = await WarmSandbox.start(order);
    return this.#warm.sandbox;
  }

  /** Afterwards nothing runs in the sandbox: it is frozen, or gone. */
  async leaveSandbox(): Promise<void> {
    const isFrozen = this.#ground && (await this.#warm?.freeze());
    if (!isFrozen || !(this.options.keepsScratch || this.#warm?.isScratchUnused)) await this.vacate();
  }

  /** Collects the turn's work, and leaves the layer standing if its sandbox can stay. */
  async leaveLayer(turn: StagedTurn): Promise<void> {
    this.#lastKind = turn.layerKind;
    // Whatever goes wrong here is tried again, and reported, with no sandbox in the way.
    const isRested = this.#warm?.isFrozen && (await turn.rest().catch(() => false));
    if (isRested && this.#warm?.isFrozen) {
      this.#rested = turn;
      return;
    }
    await this.vacate();
    await turn.finish();
  }

  /** Ends the sandbox. A resting layer is left for the session's holder to remove. */
  async vacate(): Promise<void> {
    if (this.#warm) this.#closing = this.#warm.close();
    this.#warm = undefined;
    await this.#closing;
  }

  /** Once it is vacated. The turn that made a layer knows what of it another can use. */
  removeLayer(): void {
    if (this.#rested?.isResting) this.#rested.abandon();
    this.#rested = undefined;
  }
}

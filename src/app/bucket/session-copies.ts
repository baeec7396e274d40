import { existsSync } from "node:fs";
import { errorMessage, PaddockError, withRemedy } from "../../base/errors.ts";
import { newId } from "../../base/ids.ts";
import { Serial } from "../../base/serial.ts";
import { inLine, whileReachable } from "../../bucket/patience.ts";
import type { LocalFolder } from "../../bucket/snapshot/local-folder.ts";
import { AgentRecords } from "../../runtimes/external/records.ts";
import type { Session } from "../../sessions/session.ts";
import type { SessionFiles } from "../../sessions/session-files.ts";
import type { Writer } from "../../store/batch.ts";
import { newPointer, type Pointer, SESSION_PARTS, selectPointers } from "../../store/pointers.ts";
import type { Store } from "../../store/store.ts";
import type { Project } from "../../workspace/project.ts";
import { Stage } from "../../workspace/staging/stage.ts";
import { StagedTurn } from "../../workspace/staging/staged-turn.ts";
import { throwAway } from "../../workspace/staging/trash.ts";
import { hasIgnoredOutput } from "../prune/ignored-output.ts";
import { Copy, isUnknown, NEVER_STORED, type Sharing, type Upload } from "./copy.ts";
import { keptToStore, recordsToStore, stageToStore } from "./session-folders.ts";
import { waitForBucket } from "./wait-for-bucket.ts";
import type { WorkspaceCopies } from "./workspace-copies.ts";

type Parts<T> = Record<(typeof SESSION_PARTS)[number], T>;

const OUTPUTS = { kept: "The ignored output", records: "The agent's record of the conversation" };

interface Surroundings extends Sharing {
  workspaces: WorkspaceCopies;
  onRelease(): void;
}

/** A held session's files. Its pointers move in the session's own batch, which a process that lost it cannot commit. */
export class SessionCopies implements SessionFiles, Writer {
  readonly #stage: Stage;
  readonly #records: AgentRecords;
  readonly #copies: Parts<Copy>;
  readonly #serial = new Serial();
  readonly #queued: Upload[] = [];
  #isFetched = false;
  /** No other home has gone on with the work since this one did. */
  #isClaimed = false;
  #isReleased = false;

  constructor(
    private readonly around: Surroundings,
    private readonly session: Session,
    private readonly project: Project,
  ) {
    this.#stage = new Stage(project, session.id);
    this.#records = new AgentRecords(project.stateFolder, session.id);
    this.#copies = partsOf((part) => new Copy(around, session.id, part, project.root));
    session.log.batch.join(this);
  }

  async fetch(): Promise<void> {
    await this.around.workspaces.fetch(this.project);
    await this.#inOrder(() => this.#fetchOnce());
  }

  async take(): Promise<void> {
    await this.fetch();
    await this.#inOrder(() => this.#claim());
  }

  store(): Promise<void> {
    return this.#inOrder(async () => {
      // A holder that has not looked at the files has not changed them.
      if (this.#isFetched) await this.#store();
    });
  }

  patiently<T>(signal: AbortSignal, step: () => Promise<T>): Promise<T> {
    return waitForBucket(this.around.bucket, this.session, signal, step);
  }

  /** Changes the stage and its workspace together with the log, or else none of them. */
  applying<T>(
    write: () => T | Promise<T>,
    upload: () => Promise<Upload>,
    log: (outcome: T) => void,
  ): Promise<T> {
    return this.#inOrder(async () => {
      await this.#fetchOnce();
      await this.#store();
      const before = this.#stage.digest();
      this.#isFetched = false;
      this.#copies.stage.doubt();
      const outcome = await write();
      const uploads = [await upload(), ...(await this.#upload())];
      if (this.#stage.digest() !== before) await this.#claim();
      log(outcome);
      // If this fails, a later flush may still commit them. By then a fetch may have put the old files back.
      await this.#commit(uploads.map(({ write }) => ({ write, confirm() {} })));
      for (const each of uploads) each.confirm();
      this.#isFetched = true;
      return outcome;
    });
  }

  /** A folder of the host's cannot be put back from a snapshot, so what has been written there stands. */
  async applyingToHost<T>(write: () => T | Promise<T>, log: (outcome: T) => void): Promise<T> {
    const { bucket } = this.around;
    await bucket.check();
    const outcome = await write();
    log(outcome);
    await whileReachable(bucket, () => this.store()).catch((error) =>
      this.session.log.warn(
        `The files are written, but other machines see the stage as it was until this one can store it. ${errorMessage(error)}`,
      ),
    );
    return outcome;
  }

  release(): void {
    this.#isReleased = true;
    this.around.onRelease();
  }

  get hasQueued(): boolean {
    return this.#queued.length > 0;
  }

  async write(transaction: Store): Promise<() => void> {
    const uploads = [...this.#queued];
    for (const upload of uploads) await upload.write(transaction);
    return () => {
      this.#queued.splice(0, uploads.length);
      // The disk may be the next holder's already.
      if (!this.#isReleased) for (const upload of uploads) upload.confirm();
    };
  }

  #inOrder<T>(step: () => Promise<T>): Promise<T> {
    return inLine(this.#serial, "", step);
  }

  async #store(): Promise<void> {
    const copy = this.#copies.stage;
    if (copy.note?.digest !== this.#stage.digest()) await this.#claim();
    if (!this.#isClaimed) return;
    try {
      await this.#commit(await this.#upload());
    } catch (error) {
      copy.amend({ isBehind: true });
      throw error;
    }
    copy.amend({ isBehind: undefined });
  }

  async #commit(uploads: readonly Upload[]): Promise<void> {
    this.#queued.push(...uploads);
    if (this.hasQueued) await this.session.log.flush();
  }

  async #pointers(): Promise<Parts<Pointer>> {
    const { id, store, log } = this.session;
    if (this.hasQueued) await log.flush();
    const rows = await selectPointers(store, id).where("part", "in", SESSION_PARTS).execute();
    const pointers = partsOf(
      (part) => rows.find((row) => row.part === part) ?? newPointer(this.project.tenant, id, part),
    );
    if (rows.length > 0) return pointers;
    await log.batch.commit((into) => into.insertInto("snapshots").values(Object.values(pointers)).execute());
    return pointers;
  }

  /** Work that this home never stored, such as a killed turn's, stands only if no other has gone on without it. */
  async #fetchOnce(): Promise<void> {
    const copy = this.#copies.stage;
    copy.markUse();
    if (this.#isFetched) return;
    const pointers = await this.#pointers();
    const { note } = copy;
    const seen = SESSION_PARTS.map((part) => pointers[part].generation).join();
    this.#isClaimed = Boolean(note?.claim) && note?.claim === pointers.stage.claim;
    if (isUnknown(note) && SESSION_PARTS.every((part) => pointers[part].generation === 0)) {
      // It is new, or from before there was a bucket.
      const digest = existsSync(this.#stage.stateFile) ? NEVER_STORED : this.#stage.digest();
      copy.settle(pointers.stage, { digest, seen });
      if ([this.#stage.folder, this.#records.folderOf("")].some(existsSync)) await this.#claim();
    } else if (!copy.isAt(pointers.stage) || !(this.#isClaimed || this.#isAsSeen(pointers.stage, seen))) {
      await this.#download(pointers);
      copy.amend({ seen: this.#isClaimed ? undefined : seen, isBehind: undefined, tooLarge: undefined });
    }
    this.#isFetched = true;
  }

  #isAsSeen(pointer: Pointer, seen: string): boolean {
    return this.#copies.stage.note?.seen === seen && this.#isStored(pointer) && !this.#stage.hasOpenTurn;
  }

  async #claim(): Promise<void> {
    if (this.#isClaimed) return;
    const claim = newId();
    await this.session.log.batch.commit((into) => {
      const own = into.updateTable("snapshots").where("owner", "=", this.session.id);
      return own.where("part", "=", "stage").set({ claim }).execute();
    });
    this.#copies.stage.amend({ claim, seen: undefined });
    this.#isClaimed = true;
  }

  async #download(pointers: Parts<Pointer>): Promise<void> {
    const [stage, copies] = [this.#stage, this.#copies];
    await this.#replace(copies.records, pointers.records, this.#records.folderOf(""));
    // A layer that rests on the current stage stays, and with it the session's warm sandbox.
    if (!stage.hasOpenTurn && this.#isStored(pointers.stage)) return;
    copies.stage.doubt();
    StagedTurn.removeResting(stage);
    throwAway(this.project, stage.turnFolder);
    await this.#replace(copies.kept, pointers.kept, stage.keptFolder);
    await this.#replace(copies.stage, pointers.stage, stage.folder, (path) => path !== "kept");
    copies.stage.settle(pointers.stage, { digest: stage.digest() });
  }

  async #replace(copy: Copy, pointer: Pointer, path: string, includes?: (path: string) => boolean) {
    if (pointer.snapshot === null) throwAway(this.project, path);
    else await copy.download(pointer, copy.folder(path, includes));
  }

  /** The kept paths change only with the state. */
  #isStored(pointer: Pointer): boolean {
    const copy = this.#copies.stage;
    return copy.isAt(pointer) && copy.note?.digest === this.#stage.digest();
  }

  async #upload(): Promise<Upload[]> {
    const [stage, copies] = [this.#stage, this.#copies];
    const pointers = await this.#pointers();
    const uploads: Array<Promise<Upload>> = [];
    if (!stage.hasOpenTurn && !this.#isStored(pointers.stage)) {
      const state = stage.read();
      const summary = { staged_files: state.changes.length, has_ignored: Number(hasIgnoredOutput(state)) };
      const digest = stage.digest();
      uploads.push(
        this.#uploadOutput("kept", pointers, keptToStore(copies.kept, stage)),
        copies.stage.upload(pointers.stage, stageToStore(copies.stage, stage), summary, { digest }),
      );
    }
    // Until they are redacted, they may hold a secret.
    const records = existsSync(this.#records.markFile)
      ? undefined
      : recordsToStore(copies.records, this.#records);
    if (records) uploads.push(this.#uploadOutput("records", pointers, records));
    await Promise.allSettled(uploads);
    return Promise.all(uploads);
  }

  /** An agent can make these as large as it likes, which must not keep its changes from being stored. */
  async #uploadOutput(part: keyof typeof OUTPUTS, pointers: Parts<Pointer>, folder: LocalFolder | undefined) {
    const [copy, pointer] = [this.#copies[part], pointers[part]];
    const noteSize = (isTooLarge: boolean) => {
      const others = this.#copies.stage.note?.tooLarge?.filter((each) => each !== part) ?? [];
      const parts = isTooLarge ? [...others, part] : others;
      this.#copies.stage.amend({ tooLarge: parts.length > 0 ? parts : undefined });
    };
    try {
      const upload = await copy.upload(pointer, folder);
      noteSize(false);
      return upload;
    } catch (error) {
      if (!(error instanceof PaddockError && error.kind === "limit")) throw error;
      this.session.log.warn(`${OUTPUTS[part]} stays on this machine. ${withRemedy(error)}`);
      noteSize(true);
      return copy.upload(pointer, undefined);
    }
  }
}

function partsOf<T>(make: (part: keyof Parts<T>) => T): Parts<T> {
  return { stage: make("stage"), kept: make("kept"), records: make("records") };
}

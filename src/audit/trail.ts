import { asHostFault, errorMessage, PaddockError, withRemedy } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { LIMITS } from "../base/limits.ts";
import type { Redactor } from "../base/redactor.ts";
import { count } from "../base/wording.ts";
import { anchorPlaces } from "../policy/anchor-places.ts";
import type { Policy, Rule } from "../policy/policy.ts";
import type { Batch, Writer } from "../store/batch.ts";
import type { Store } from "../store/store.ts";
import { Backlog } from "./backlog.ts";
import { type Appended, Chain } from "./chain.ts";
import type { AuditEntry } from "./entry.ts";
import type { Line, Link } from "./line.ts";
import { lossEntry, notedLosses, noteLoss, removeNotes } from "./losses.ts";
import { Notary } from "./notary.ts";
import { type Courier, Outbox } from "./outbox.ts";
import { sanitisedBody } from "./sanitise.ts";

export interface TrailOptions {
  host: Host;
  store: Store;
  redactor: Redactor;
  /** For an anchor that is a server. It throws if the rule names none that can be used. */
  courierTo?(anchor: Rule): Promise<Courier>;
}

/** Appends to the installation's chain, as part of a batch. */
export class AuditTrail implements Writer {
  /** Put on each entry that names none. */
  tenant: string | undefined;
  /** In the session of a step or a child agent: its lineage, such as `RUN/STEP#1`. Each entry's `parent` starts with it. */
  parent: string | undefined;
  readonly #backlog = new Backlog();
  readonly #chain = new Chain();
  #notary: Notary;
  readonly #outbox: Outbox;
  #required: Policy["audit"]["required"];
  #keptUnder: string | undefined;
  #storeFault: PaddockError | undefined;
  #lastLine: Line | undefined;
  #unsigned = 0;
  #signNext = false;
  #hasTold = false;
  #keyLoading: NodeJS.Immediate | undefined;
  #checkpointTimer: NodeJS.Timeout | undefined;

  /** `warn` is called at most once, if entries cannot be recorded. */
  constructor(
    readonly options: TrailOptions,
    readonly batch: Batch,
    readonly warn: (message: string) => void,
  ) {
    this.#notary = new Notary(options.host);
    this.#outbox = new Outbox(options.courierTo, (fault) => warn(options.redactor.text(withRemedy(fault))));
    batch.join(this);
  }

  /** Puts the trail under a policy. Under `audit.required`, throws a refusal if it could not sign or anchor. */
  async govern({ required, anchors }: Policy["audit"], project: string | undefined): Promise<void> {
    this.#required = required;
    const { folders, servers } = anchorPlaces(anchors);
    this.#notary = new Notary(this.options.host, folders, project);
    this.#outbox.addressTo(servers);
    if (required) {
      await this.#tryNotary();
      await this.#outbox.check();
      const reason = (this.#notary.fault ?? this.#outbox.fault)?.message;
      if (reason)
        this.add({ kind: "audit_refused", project, verdict: "deny", reason, source: required.source });
      this.#throwRefusal();
    } else {
      // Nothing waits for the key, so it is loaded when the process next waits, as for its sandbox.
      this.#keyLoading = setImmediate(() => this.#tryNotary());
    }
  }

  /** `govern`, for a holder that reads the policy again and again. It does nothing while the rules are the same. */
  async keepUnder(rules: Policy["audit"], project: string): Promise<void> {
    const text = JSON.stringify(rules);
    if (text !== this.#keptUnder) await this.govern(rules, project);
    this.#keptUnder = text;
  }

  add(entry: AuditEntry): void {
    const parent =
      this.parent && entry.parent ? `${this.parent}/${entry.parent}` : (this.parent ?? entry.parent);
    const body = sanitisedBody({ tenant: this.tenant, ...entry, parent }, this.options.redactor);
    this.#backlog.add(body, entry.session);
    this.batch.undos?.push(() => this.#backlog.takeBack(body));
    this.batch.commitSoon();
    this.#checkpointTimer ??= setTimeout(() => this.#checkpoint(), LIMITS.checkpointSeconds * 1000).unref();
  }

  /** After a commit: why an action may not run, if `audit.required` holds and its entry was not stored. */
  get refusal(): PaddockError | undefined {
    // A process that has lost its session may do nothing more in it, whatever the policy.
    if (this.batch.fenced) return this.batch.fenced;
    const fault = this.#storeFault ?? this.#notary.fault ?? this.#outbox.fault;
    if (!fault || !this.#required) return undefined;
    const rule = `audit.required (${this.#required.source}) allows nothing that cannot be recorded.`;
    return new PaddockError("refused", `${rule} ${fault.message}`, fault.remedy);
  }

  /** Records what is about to be done. Under `audit.required`, throws a refusal if it could not. */
  async announce(...entries: AuditEntry[]): Promise<void> {
    for (const entry of entries) this.add(entry);
    await this.flush();
    this.#throwRefusal();
  }

  /** Stores a marker and anchors a checkpoint over it. It throws if it cannot sign, and then nothing may be removed. */
  async attest(marker: AuditEntry): Promise<void> {
    await this.announce();
    const body = sanitisedBody({ tenant: this.tenant, ...marker }, this.options.redactor);
    await this.#appendSigned(body);
  }

  /** Commits what is queued under a signed checkpoint, and names that. It throws if it cannot sign. */
  async sign(): Promise<Link> {
    await this.announce();
    if (this.#storeFault) throw this.#storeFault;
    const { seq, hash } = (await this.#appendSigned()).checkpoint as Line;
    return { seq, hash };
  }

  async #appendSigned(marker?: string): Promise<Appended> {
    const appended = await this.batch.commit(async (transaction) => {
      const signer = await this.#notary.signer(transaction);
      if (!signer) throw this.#notary.fault;
      const outcome = await this.#chain.append(transaction, [], this.#lastLine, signer, marker);
      if (outcome.error) throw storeFault(outcome.error);
      return outcome;
    });
    this.#committed(appended);
    this.#throwRefusal();
    return appended;
  }

  /** Commits the batch. It warns, and never throws. */
  async flush(first?: () => Promise<void>): Promise<void> {
    await this.batch.commit(first).catch((error) => {
      this.#storeFault = storeFault(error);
    });
    this.#warnUnlessRefusing();
  }

  /** Commits what is queued with a signed checkpoint, and anchors that. It warns, and never throws. */
  async close(): Promise<void> {
    clearImmediate(this.#keyLoading);
    if (!this.#lastLine && this.#backlog.isEmpty) return this.flush();
    await this.#checkpoint();
    await this.#settleLosses().catch(() => {});
    this.#tell(this.#storeFault ?? this.#notary.fault);
    await this.#outbox.settled;
  }

  get hasQueued(): boolean {
    return this.#signNext || !this.#backlog.isEmpty;
  }

  /** Never throws for a fault of its own, so that the rest of the batch is still stored. */
  async write(transaction: Store): Promise<() => void> {
    const { bodies, dropped, remove } = this.#backlog.peek();
    const unsigned = this.#unsigned + bodies.length;
    const isDue = unsigned >= (this.#signNext ? 1 : LIMITS.checkpointEntries);
    const signer = isDue ? await this.#notary.signer(transaction) : undefined;
    const appended = await this.#chain.append(transaction, bodies, this.#lastLine, signer);
    return () => {
      this.#signNext = false;
      remove(appended.stored);
      this.#unsigned = isDue && !appended.error ? 0 : this.#unsigned + appended.stored;
      // The entry of the action that is waiting for this commit may be among the dropped.
      const error = appended.error ?? (dropped > 0 ? `${count(dropped, "record")} did not fit` : undefined);
      this.#storeFault = error === undefined ? undefined : storeFault(error);
      this.#committed(appended);
    };
  }

  #committed({ last, checkpoint, damage }: Appended): void {
    this.#lastLine = last ?? this.#lastLine;
    if (checkpoint || this.#required) this.#notary.anchor(checkpoint?.text);
    if (checkpoint) this.#outbox.send();
    if (damage) {
      this.#tell({
        message: `The audit trail is damaged: ${damage}.`,
        remedy: "Run `paddock audit verify`.",
      });
    }
    this.#warnUnlessRefusing();
  }

  #checkpoint(): Promise<void> {
    clearTimeout(this.#checkpointTimer);
    this.#checkpointTimer = undefined;
    // Set in the commit's own turn, or one that is under way could use it up.
    return this.flush(async () => {
      this.#signNext = true;
    });
  }

  async #tryNotary(): Promise<void> {
    await this.#notary.signer(this.options.store);
    this.#notary.anchor();
    this.#warnUnlessRefusing();
  }

  /** Notes this process's loss, or if the store is taking entries, records those of earlier ones. */
  async #settleLosses(): Promise<void> {
    const { home } = this.options.host;
    if (!this.#backlog.isEmpty) return noteLoss(home, this.#backlog.unstored);
    const notes = notedLosses(home);
    if (notes.length === 0) return;
    for (const note of notes) this.add(lossEntry(note));
    await this.#checkpoint();
    if (this.#backlog.isEmpty) removeNotes(notes);
  }

  #throwRefusal(): void {
    const { refusal } = this;
    if (!refusal) return;
    this.#hasTold = true;
    throw refusal;
  }

  #warnUnlessRefusing(): void {
    if (!this.#required) this.#tell(this.#storeFault ?? this.#notary.fault);
  }

  #tell(problem: { message: string; remedy: string } | undefined): void {
    if (!problem || this.#hasTold) return;
    this.#hasTold = true;
    this.warn(this.options.redactor.text(withRemedy(problem)));
  }
}

function storeFault(error: unknown): PaddockError {
  return new PaddockError(
    "failed",
    `The audit trail cannot be written (${errorMessage(error)}).`,
    (error instanceof PaddockError ? error : asHostFault(error))?.remedy ??
      "Check paddock.db in PADDOCK_HOME, and run `paddock audit verify`.",
  );
}

import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { PaddockError } from "../../base/errors.ts";
import { fingerprint, newId } from "../../base/ids.ts";
import { beneath, resolveLinks } from "../../base/paths.ts";
import { privateFolder, removeLargeTree, writeStateFile } from "../../base/state-files.ts";
import { TRUST_REMEDY } from "../../base/trust-remedy.ts";
import { listSome } from "../../base/wording.ts";
import { type Pin, readPins, type TrustPlace } from "../../policy/trust.ts";
import { differences, type Entry, hashFile, hashOfListing, listFolder, unpinnable } from "./listing.ts";

/** In the home. All that it holds is made again when it is missing. */
export const COPIES_FOLDER = "pinned";

export interface FolderReview extends Pin {
  status: "trusted" | "untrusted" | "changed";
  entries: Entry[];
  changes: string[];
}

/** A private copy of a folder, which holds just what was trusted. */
export interface Copy {
  path: string;
  pin: Pin;
  entries: readonly Entry[];
  /** For what is worked out from this copy. It goes when the copy does. */
  notes: string;
}

/** A folder of code that is trusted as a whole, and runs only from a copy. */
export class PinnedFolder {
  readonly #state: string;

  /** `place` is whose pins count: a project's, or with the home for its root, the user's own. */
  constructor(
    readonly place: TrustPlace,
    readonly path: string,
    /** How to give it standing. */
    private readonly remedy = TRUST_REMEDY,
  ) {
    this.#state = join(place.home, COPIES_FOLDER, fingerprint(path));
  }

  get pin(): Pin | undefined {
    return readPins(this.place).find(({ file }) => file === this.path);
  }

  async review(): Promise<FolderReview> {
    const { pin } = this;
    const target = this.#target();
    const trusted = this.#trustedEntries();
    const entries = await listFolder(target, trusted);
    const found = { file: this.path, target, sha256: hashOfListing(entries), entries, changes: [] };
    if (!pin) return { ...found, status: "untrusted" };
    if (pin.target !== target) return { ...found, status: "changed", changes: [`it now leads to ${target}`] };
    if (pin.sha256 === found.sha256) return { ...found, status: "trusted" };
    return { ...found, status: "changed", changes: trusted ? differences(trusted, entries) : [] };
  }

  /** Throws unless the folder is as it was trusted. One that never was is not even read. */
  async verifiedCopy(): Promise<Copy> {
    if (!this.pin) throw this.#refusal("is not trusted");
    const { status, changes, entries, ...pin } = await this.review();
    if (status !== "trusted") throw this.#changed(changes);
    const notes = join(this.#state, pin.sha256);
    if (!existsSync(notes)) await this.#copy(pin, entries);
    const listing = JSON.stringify(entries);
    if (listing !== this.#listing()) writeStateFile(this.#listingFile, listing, { durable: false });
    return { path: join(notes, "files"), pin, entries, notes };
  }

  /** Throws if trust in a copy has been revoked since it was verified. */
  requireStillTrusted(copy: Copy): void {
    if (this.pin?.sha256 !== copy.pin.sha256) throw this.#refusal("is no longer trusted as this turn has it");
  }

  dropCopies(): Promise<void> {
    return removeLargeTree(this.#state);
  }

  get #listingFile(): string {
    return join(this.#state, "listing.json");
  }

  #listing(): string | undefined {
    return existsSync(this.#listingFile) ? readFileSync(this.#listingFile, "utf8") : undefined;
  }

  #trustedEntries(): Entry[] | undefined {
    try {
      return JSON.parse(this.#listing() ?? "");
    } catch {
      // It only saves time, and names what has changed.
      return undefined;
    }
  }

  /** A cloned project's link must not bring the user's own files into a sandbox. */
  #target(): string {
    const { home, projectRoot } = this.place;
    const target = resolveLinks(this.path);
    if (projectRoot === home || beneath(resolveLinks(projectRoot), target) !== undefined) return target;
    throw unpinnable(this.path, "it is a link that leads out of the project", "Put a copy in its place.");
  }

  async #copy(pin: Pin, entries: readonly Entry[]): Promise<void> {
    const draft = join(this.#state, `${pin.sha256}.${newId()}`);
    const files = privateFolder(join(draft, "files"));
    try {
      for (const { path, kind, content } of entries) {
        const copy = { path: join(files, path), mode: kind === "program" ? 0o500 : 0o400 };
        if (kind === "folder") mkdirSync(copy.path);
        else if (kind === "link") symlinkSync(content, copy.path);
        else if ((await hashFile(join(pin.target, path), copy)) !== content)
          throw this.#changed([`${path} has changed`]);
      }
      renameSync(draft, join(this.#state, pin.sha256));
    } catch (error) {
      await removeLargeTree(draft);
      // Another turn may have made it meanwhile.
      if (!existsSync(join(this.#state, pin.sha256))) throw error;
    }
    for (const name of readdirSync(this.#state)) {
      if (!name.startsWith(pin.sha256)) await removeLargeTree(join(this.#state, name));
    }
  }

  #changed(changes: readonly string[]): PaddockError {
    return this.#refusal(`is not as it was trusted${changes.length > 0 ? `: ${listSome(changes)}` : ""}`);
  }

  #refusal(problem: string): PaddockError {
    return new PaddockError("refused", `${this.path} ${problem}.`, this.remedy);
  }
}

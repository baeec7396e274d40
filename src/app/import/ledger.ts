import { PaddockError } from "../../base/errors.ts";
import { masked } from "./credentials.ts";
import { NO_SUCH_SETTING } from "./reasons.ts";

/** One thing that another agent's file holds. */
export interface Item {
  source: string;
  item: string;
  /** It denies or asks, so that without it more is allowed than before. */
  restricts?: boolean;
}

export interface ImportReport {
  dry_run: boolean;
  /** The files, and the folders of skills, that are made or changed. */
  written: string[];
  imported: Array<{ source: string; item: string; file: string }>;
  /** How many items were there already. */
  unchanged: number;
  not_imported: Array<{ source: string; item: string; reason: string; restriction: boolean }>;
  /** What the imported servers need in the vault. */
  secrets: Array<{ name: string; server: string; source: string; command: string }>;
  notes: string[];
  needs_trust: boolean;
}

/** Ends the import of one item. */
export function unconvertible(reason: string): PaddockError {
  return new PaddockError("usage", reason, "");
}

/** What became of each item. */
export class Ledger {
  readonly imported: Array<Item & { file: string }> = [];
  readonly skipped: ImportReport["not_imported"] = [];
  readonly secrets: ImportReport["secrets"] = [];
  readonly notes = new Set<string>();
  readonly unchanged: Item[] = [];

  /** `convert` gives the file that it changed, if the item was not there already. */
  record(item: Item, convert: () => string | undefined): void {
    this.attempt(item, () => {
      const file = convert();
      if (file === undefined) this.unchanged.push(item);
      else this.imported.push({ ...item, item: masked(item.item), file });
    });
  }

  attempt<T>(item: Item, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      this.skip(item, error.message);
      return undefined;
    }
  }

  skip({ source, item, restricts = false }: Item, reason: string): void {
    this.skipped.push({ source, item: masked(item), reason, restriction: restricts });
  }

  /** Lists the keys of a mapping that mean nothing here, and never their values. */
  skipOthers(source: string, within: string, value: object, known: object, restricts = false): void {
    const others = Object.keys(value).filter((key) => !Object.hasOwn(known, key) && key !== "$schema");
    const item = within + others.join(", ");
    if (others.length > 0) this.skip({ source, item, restricts }, NO_SUCH_SETTING);
  }

  /** For a file that could not be written after all. */
  retract(file: string, reason: string): void {
    const all = this.imported.splice(0);
    for (const item of all) {
      if (item.file === file) this.skip(item, reason);
      else this.imported.push(item);
    }
  }
}

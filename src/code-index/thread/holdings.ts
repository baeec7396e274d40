import { isDeepStrictEqual } from "node:util";
import { extract, factsOf, hashOf } from "../facts/extract.ts";
import { bareRecord } from "../facts/record.ts";
import { LANGUAGES, languageOf } from "../languages/all.ts";
import type { Language } from "../languages/language.ts";
import { coverageOf } from "../queries/coverage.ts";
import type { Context } from "../queries/lookups.ts";
import { Codebase, Unpacked } from "../resolve/codebase.ts";
import { Resolver } from "../resolve/resolver.ts";
import { SourceFile } from "../resolve/source-file.ts";
import type { Missed } from "../sources/sources.ts";
import { type Grammar, grammarOf, languageNameOf } from "../syntax/grammars.ts";
import { type SkipReason, sourceTextOf } from "../syntax/source-text.ts";
import { type Kept, loadCache, saveCache } from "./cache.ts";

export type Update = { path: string; stamp: string } & ({ bytes: Uint8Array } | { skipped: SkipReason });

/** Writing the cache takes about as long as parsing this share of it, so a smaller change is not worth a write. */
const UNSAVED_SHARE = 0.01;

/** What the index's thread holds of one project. */
export class Holdings {
  readonly #kept: Kept;
  readonly #preludes = new Map<Language, SourceFile>();
  #unpacked = new Unpacked();
  #codebase: Codebase | undefined;
  #context: Context | undefined;
  #missed: Missed = { truncated: false, folders: [] };
  #unsaved = 0;

  constructor(private readonly cacheFile: string) {
    this.#kept = loadCache(cacheFile);
  }

  get stamps(): Map<string, string> {
    return this.#kept.stamps;
  }

  async update(updates: readonly Update[], removed: readonly string[]): Promise<void> {
    const { stamps, records } = this.#kept;
    for (const path of removed) {
      stamps.delete(path);
      records.delete(path);
      this.#codebase = undefined;
      this.#context = undefined;
    }
    for (const update of updates) {
      const { path, stamp } = update;
      const hash = "bytes" in update ? hashOf(update.bytes) : update.skipped;
      const isSame = records.get(path)?.hash === hash;
      if (!isSame || stamps.get(path) !== stamp) this.#unsaved++;
      stamps.set(path, stamp);
      if (isSame) continue;
      const record =
        "bytes" in update
          ? await extract(path, update.bytes, hash)
          : { ...bareRecord(hash), skipped: update.skipped };
      records.set(path, record);
      if (!this.#codebase?.takeEdit(path, record)) this.#codebase = undefined;
      this.#context = undefined;
    }
    this.#unsaved += removed.length;
  }

  /** Ends a round of updates. */
  settle(missed: Missed): void {
    if (!isDeepStrictEqual(missed, this.#missed)) this.#context = undefined;
    this.#missed = missed;
    if (this.#unsaved <= this.#kept.records.size * UNSAVED_SHARE) return;
    this.#unsaved = 0;
    saveCache(this.cacheFile, this.#kept);
  }

  /** What queries run on. It lasts, with all that it has worked out, until a file changes or it grows too large. */
  async context(): Promise<Context> {
    if (this.#unpacked.isFull) {
      this.#unpacked = new Unpacked();
      this.#codebase = undefined;
      this.#context = undefined;
    }
    this.#context?.resolver.memory.forgetGuesses();
    if (this.#context) return this.#context;
    this.#codebase ??= await this.#newCodebase();
    const index = coverageOf(this.#kept.records, this.#missed);
    this.#context = { resolver: new Resolver(this.#codebase), index };
    return this.#context;
  }

  async #newCodebase(): Promise<Codebase> {
    const { records } = this.#kept;
    for (const grammar of new Set([...records.keys()].map(grammarOf))) {
      if (grammar) await this.#loadPrelude(grammar);
    }
    return new Codebase(records, this.#preludes, this.#unpacked);
  }

  async #loadPrelude(grammar: Grammar): Promise<void> {
    const name = languageNameOf(grammar);
    const language = LANGUAGES[name];
    if (this.#preludes.has(language)) return;
    const read = await factsOf(language.prelude, name);
    if (!read || read.hasErrors) throw new Error(`The prelude of ${name} does not parse.`);
    this.#preludes.set(language, new SourceFile("", language, read.facts));
  }
}

/** A file as it was before a change, which is in no index. */
export async function looseFile(path: string, bytes: Uint8Array): Promise<SourceFile | undefined> {
  const [grammar, language, source] = [grammarOf(path), languageOf(path), sourceTextOf(bytes)];
  const read = grammar && "text" in source ? await factsOf(source.text, grammar) : undefined;
  return read && language && new SourceFile(path, language, read.facts);
}

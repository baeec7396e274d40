import { isDeepStrictEqual } from "node:util";
import { LIMITS } from "../../base/limits.ts";
import { declares, type FileRecord, keyOf, mayUse, unpack } from "../facts/record.ts";
import { LANGUAGES, languageOf } from "../languages/all.ts";
import type { Language, Located, Module, Modules } from "../languages/language.ts";
import { addTo } from "../lists-by-key.ts";
import { isManifest } from "../syntax/grammars.ts";
import { SourceFile } from "./source-file.ts";

/** Unpacked files, which outlive a change to any other file. */
export class Unpacked {
  readonly #files = new Map<string, { record: FileRecord; file: SourceFile }>();
  #terms = 0;

  get isFull(): boolean {
    return this.#terms > LIMITS.codeTermsKept;
  }

  of(path: string, record: FileRecord, language: Language): SourceFile {
    const kept = this.#files.get(path);
    if (kept?.record === record) return kept.file;
    const file = new SourceFile(path, language, JSON.parse(unpack(record)));
    this.#terms += file.facts.terms.length;
    this.#files.set(path, { record, file });
    return file;
  }
}

/** A project's files, and how they import each other. */
export class Codebase {
  /** The source files that were read, by language. */
  readonly #sources = new Map<Language, Map<string, FileRecord>>();
  readonly #manifests = new Map<string, FileRecord>();
  readonly #modules = new Map<Language, Modules>();
  readonly #located = new Map<string, Located>();
  #offering = new WeakMap<Module["files"], Map<string, SourceFile[]>>();
  #importers: Map<string, string[]> | undefined;

  constructor(
    readonly records: ReadonlyMap<string, FileRecord>,
    private readonly preludes: ReadonlyMap<Language, SourceFile>,
    private readonly unpacked: Unpacked,
  ) {
    for (const language of Object.values(LANGUAGES)) this.#sources.set(language, new Map());
    for (const [path, record] of records) {
      if (record.skipped) continue;
      const language = languageOf(path);
      if (language) this.#sources.get(language)?.set(path, record);
      else if (isManifest(path)) this.#manifests.set(path, record);
    }
  }

  /** Takes in an edit after which every import leads where it did. Says false of any other, which needs a new one. */
  takeEdit(path: string, record: FileRecord): boolean {
    const language = languageOf(path);
    const files = language && this.#sources.get(language);
    const before = files?.get(path);
    if (!files || !before || record.skipped) return false;
    if (before.package !== record.package || !isDeepStrictEqual(before.imports, record.imports)) return false;
    files.set(path, record);
    this.#offering = new WeakMap();
    return true;
  }

  file(path: string): SourceFile | undefined {
    const record = this.records.get(path);
    const language = languageOf(path);
    return record && language && !record.skipped ? this.unpacked.of(path, record, language) : undefined;
  }

  preludeOf(language: Language): SourceFile | undefined {
    return this.preludes.get(language);
  }

  *sources(only?: Language): Generator<[path: string, record: FileRecord]> {
    for (const [language, files] of this.#sources) if (!only || language === only) yield* files;
  }

  declaring(name: string, language?: Language): SourceFile[] {
    return this.#filesWhere(language, (record) => declares(record, name));
  }

  using(name: string, language?: Language): SourceFile[] {
    const key = keyOf(name);
    return this.#filesWhere(language, (record) => mayUse(record, key));
  }

  /** Those of a module's files in which a name may be found. */
  filesOffering({ files, isPackage }: Module, name: string): SourceFile[] {
    const filesAt = (paths: readonly string[]) => paths.flatMap((path) => this.file(path) ?? []);
    if (!isPackage) return filesAt(files);
    const known = this.#offering.get(files) ?? new Map<string, SourceFile[]>();
    const isDeclaredIn = (path: string) => {
      const record = this.records.get(path);
      return record !== undefined && declares(record, name);
    };
    const found = known.get(name) ?? filesAt(files.filter(isDeclaredIn));
    this.#offering.set(files, known.set(name, found));
    return found;
  }

  #filesWhere(only: Language | undefined, fits: (record: FileRecord) => boolean): SourceFile[] {
    const found: SourceFile[] = [];
    for (const [language, files] of this.#sources) {
      if (only && language !== only) continue;
      files.forEach((record, path) => {
        if (fits(record)) found.push(this.unpacked.of(path, record, language));
      });
    }
    return found;
  }

  modulesOf(language: Language): Modules {
    let modules = this.#modules.get(language);
    if (!modules) {
      const manifests = new Map([...this.#manifests].map(([path, record]) => [path, unpack(record)]));
      modules = language.modules({ files: this.#sources.get(language) ?? new Map(), manifests });
      this.#modules.set(language, modules);
    }
    return modules;
  }

  locate(specifier: string, from: string, language: Language): Located {
    const key = `${from}\0${specifier}`;
    if (!this.#located.has(key)) this.#located.set(key, this.modulesOf(language).find(specifier, from));
    return this.#located.get(key);
  }

  /** The files that import this one, other than as part of a package. */
  importersOf(path: string): readonly string[] {
    this.#importers ??= this.#findImporters();
    return this.#importers.get(path) ?? [];
  }

  #findImporters(): Map<string, string[]> {
    const importers = new Map<string, string[]>();
    for (const [language, files] of this.#sources) {
      const modules = this.modulesOf(language);
      for (const [path, { imports }] of files) {
        for (const specifier of imports) {
          const module = modules.find(specifier, path);
          if (typeof module !== "object" || module.isPackage) continue;
          for (const file of module.files) addTo(importers, file, path);
        }
      }
    }
    return importers;
  }
}

import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parse, TomlError } from "smol-toml";
import type * as z from "zod";
import { parseJson } from "../../base/config/data.ts";
import { badFile, readBounded, sourceText } from "../../base/config/source-text.ts";
import { ifReachable } from "../../base/errors.ts";
import { LIMITS } from "../../base/limits.ts";
import { beneath, resolveLinks } from "../../base/paths.ts";
import type { FileRules } from "../../policy/file-rules.ts";
import { type Ledger, unconvertible } from "./ledger.ts";
import { shaped } from "./shapes.ts";

/** Reads another agent's files. One that is broken is put on the ledger, and gives nothing. */
export class Reader {
  /** With `project`, what is read may be a stranger's, and is copied to where an agent can read it. */
  constructor(
    private readonly ledger: Ledger,
    private readonly project?: { root: string; rules(): FileRules },
  ) {}

  bytes(file: string, bytesMax: number = LIMITS.configFileBytes): Buffer {
    this.#requireReadable(file);
    return readBounded(file, bytesMax);
  }

  /** Of a JSON or TOML file. Since it might have held restrictions, a broken one is listed with those. */
  settings<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> | undefined {
    if (!isThere(file)) return undefined;
    return this.ledger.attempt({ source: file, item: "the whole file", restricts: true }, () => {
      const text = sourceText(file, this.bytes(file, LIMITS.importedFileBytes));
      if (text.trim() === "") return undefined;
      return shaped(file, file.endsWith(".toml") ? parseToml(file, text) : parseJson(file, text), schema);
    });
  }

  /** The paths in a folder, at any depth, of the files with this ending. */
  list(folder: string, ending: string): string[] {
    const found: string[] = [];
    const prefixes = isThere(folder) ? [""] : [];
    let seen = 0;
    this.ledger.attempt({ source: folder, item: "the folder", restricts: ending === ".rules" }, () => {
      for (const prefix of prefixes) {
        this.#requireReadable(join(folder, prefix, "."));
        const entries = ifReachable(() => readdirSync(join(folder, prefix), { withFileTypes: true }));
        if (!entries) throw unconvertible("It cannot be read as a folder.");
        for (const entry of entries.filter(({ name }) => !name.startsWith("."))) {
          if (++seen > LIMITS.importedFiles) {
            throw unconvertible(`Only its first ${LIMITS.importedFiles} entries are read.`);
          }
          const path = prefix + entry.name;
          if (entry.isDirectory()) prefixes.push(`${path}/`);
          else if (path.endsWith(ending)) found.push(path);
          else if (entry.isSymbolicLink()) this.ledger.skip({ source: folder, item: path }, "It is a link.");
        }
      }
    });
    return found.sort();
  }

  #requireReadable(file: string): void {
    if (!this.project) return;
    const { root, rules } = this.project;
    for (const path of [file, resolveLinks(file)]) {
      const inside = beneath(root, path);
      if (inside === undefined) throw badFile(file, "it leads out of the project.");
      // A clone's own files are its author's, but git's folder is the user's.
      if (inside.split("/").includes(".git") || rules().denies(inside)) {
        throw badFile(file, "denied by the policy.");
      }
    }
  }
}

export function isThere(path: string): boolean {
  return ifReachable(() => lstatSync(path)) !== undefined;
}

function parseToml(file: string, text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    // The parser's message shows the lines around.
    throw badFile(
      error instanceof TomlError ? `${file}:${error.line}:${error.column}` : file,
      "invalid TOML.",
    );
  }
}

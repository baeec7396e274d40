import { formatBytes, LIMITS } from "../../base/limits.ts";
import { ExportDigest } from "../export.ts";
import { KINDS, linkOf } from "../line.ts";
import type { Recorded } from "../recorded.ts";
import { Flaw } from "./flaw.ts";
import { type Chunks, isTooLong, linesOf } from "./text-lines.ts";
import type { Walk } from "./walk.ts";

const FIRST_ENTRY_LINE = 2;

export interface ExportFacts {
  exported_at: string;
  /** Set if the export is partial. */
  session?: string;
}

type See = (entry: Recorded) => void;

export async function verifyExport(chunks: Chunks, walk: Walk, see?: See): Promise<ExportFacts> {
  const reader = new ExportReader(walk, see);
  let number = 1;
  try {
    for await (const lines of linesOf(chunks)) {
      for (const line of lines) {
        reader.take(line);
        number++;
      }
    }
    return reader.finish();
  } catch (error) {
    if (error instanceof Flaw) error.line = error.isAtStart ? FIRST_ENTRY_LINE : number;
    throw error;
  }
}

class ExportReader {
  readonly #digest = new ExportDigest();
  #ending: string | undefined;
  #header: Recorded | undefined;
  #end: Recorded | undefined;

  constructor(
    private readonly walk: Walk,
    private readonly see?: See,
  ) {}

  take(line: string): void {
    if (this.#end) throw new Flaw("Something was added after the checkpoint that ends the export.");
    const text = this.#withoutEnding(line);
    if (!this.#header) {
      this.#header = this.#readHeader(text);
    } else {
      const entry = this.walk.read(text);
      if (entry.export) {
        this.#checkEnd(entry, text);
        return;
      }
      this.walk.follow(entry, text);
      this.see?.(entry);
    }
    this.#digest.add(text);
  }

  finish(): ExportFacts {
    if (!this.#header) throw new Flaw("The file is empty.");
    if (this.#end) return { exported_at: this.#end.at, session: this.#header.session };
    const { seq } = this.walk.last;
    throw new Flaw(
      `The file was cut after entry ${seq}: the checkpoint that ends an export is missing.`,
      seq + 1,
    );
  }

  /** The first line sets the ending for all, so that a file may be converted but no line changed. */
  #withoutEnding(line: string): string {
    if (isTooLong(line)) {
      throw new Flaw(`The line is longer than any entry (${formatBytes(LIMITS.auditLineBytes)}).`);
    }
    if (!line.endsWith("\n")) throw new Flaw("The file was cut: its last line has no line ending.");
    const ending = line.endsWith("\r\n") ? "\r\n" : "\n";
    this.#ending ??= ending;
    if (ending !== this.#ending) throw new Flaw("The line ends differently from the first: one was changed.");
    return line.slice(0, -ending.length);
  }

  #readHeader(text: string): Recorded {
    const header = linkOf(text)?.seq === 0 ? this.walk.read(text) : undefined;
    if (header?.kind !== KINDS.export) {
      throw new Flaw(
        "This is not how an export begins: the line was changed, or the file is something else.",
      );
    }
    this.walk.allowsGaps = header.session !== undefined;
    return header;
  }

  #checkEnd(end: Recorded, text: string): void {
    this.walk.checkStart();
    this.walk.checkPlace(end);
    this.walk.checkSignature(end, text);
    const { lines, sha256 } = this.#digest.finish();
    if (end.export?.lines !== lines) {
      throw new Flaw(
        `Entries were removed or inserted: ${end.export?.lines} lines were signed, not ${lines}.`,
      );
    }
    if (end.export.sha256 !== sha256) throw new Flaw("The lines before this are not those that it signed.");
    this.#end = end;
    this.walk.unsigned = 0;
  }
}

import { LIMITS } from "../../base/limits.ts";
import type { ChangeAnswer } from "../../code-index/answers.ts";
import { grammarOf } from "../../code-index/syntax/grammars.ts";
import type { FileReview, Review } from "../../workspace/review/review.ts";
import type { App } from "../app.ts";
import type { StagedWork } from "../review/staged-work.ts";
import { openIndex, type Watcher } from "./open-index.ts";

export async function impactOfWork(
  app: App,
  work: StagedWork,
  review: Review,
  watcher: Watcher,
): Promise<ChangeAnswer> {
  const files = review.files
    .filter(({ path, from = path }) => grammarOf(path) ?? grammarOf(from))
    .flatMap((file) => {
      const { path, from, before } = file;
      const isReadable = before?.type === "file" && before.size <= LIMITS.codeFileBytes;
      const bytes = isReadable ? new Uint8Array(work.stage.blobs.read(before)) : undefined;
      // A file that has moved has left nothing where it was.
      return { path: from ?? path, lines: from ? [] : changedLines(file), before: bytes };
    });
  return (await openIndex(app, work, watcher)).changeImpact(files);
}

/** The numbers of the lines that are new. Where lines were only removed, it is the half between their neighbours. */
function changedLines({ hunks }: FileReview): number[] {
  let shift = 0;
  return hunks
    .flatMap((hunk) => (hunk.kind === "lines" ? hunk.edits : []))
    .flatMap(({ start, end, lines }) => {
      const first = start + shift + 1;
      shift += lines.length - (end - start);
      return lines.length > 0 ? lines.map((_, index) => first + index) : [first - 0.5];
    });
}

import { printableLine } from "../../base/control-characters.ts";
import type { FileReview } from "../../workspace/review/review.ts";
import type { Questions } from "../ask.ts";
import type { Output } from "../terminal.ts";
import { showFileHeading, showHunk } from "./diff.ts";

export interface Choice {
  hunks: number[];
  accept: string[];
}

/** Asks about each hunk. Gives nothing if the person quits, and then nothing is applied. */
export async function chooseHunks(
  out: Output,
  questions: Questions,
  files: readonly FileReview[],
  unaccepted: (file: FileReview) => string[],
): Promise<Choice | undefined> {
  const total = files.flatMap(({ hunks }) => hunks).length;
  const choice: Choice = { hunks: [], accept: [] };
  let takeRest = false;
  for (const file of files) {
    // A governing file is asked about by name, even after "all".
    const governing = unaccepted(file);
    for (const hunk of file.hunks) {
      if (takeRest && governing.length === 0) {
        choice.hunks.push(hunk.number);
        continue;
      }
      out.line();
      showFileHeading(out, file);
      showHunk(out, hunk);
      const verb =
        governing.length > 0 ? `Accept the governing file ${printableLine(governing.join(", "))}:` : "Apply";
      const question = `${verb} hunk ${hunk.number} of ${total}? [y]es, [n]o, [a]ll the rest, [d]one, [q]uit`;
      const answer = await questions.choose(question, "ynadq");
      if (answer === undefined || answer === "q") return undefined;
      if (answer === "d") return choice;
      if (answer === "n") continue;
      takeRest ||= answer === "a";
      choice.hunks.push(hunk.number);
      choice.accept.push(...governing);
    }
  }
  return choice;
}

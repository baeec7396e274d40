import { printableLine } from "../../base/control-characters.ts";
import type { FileReview } from "../../workspace/review/review.ts";
import type { Asker } from "../ask.ts";
import { showWrapped } from "../lines/wrap.ts";
import { type Output, styled } from "../terminal.ts";
import { showFileHeading, showHunk } from "./diff.ts";

export interface Choice {
  hunks: number[];
  accept: string[];
}

export type Chooser = Pick<Asker, "choose">;

const ANSWERS = ["yes", "no", "all", "done", "quit"] as const;
const HELP = "all: this and the rest. done: only those chosen so far. quit: nothing.";

/** Asks about each hunk. Gives nothing if the person quits, and then nothing is applied. */
export async function chooseHunks(
  out: Output,
  asker: Chooser,
  files: readonly FileReview[],
  unaccepted: (file: FileReview) => string[],
): Promise<Choice | undefined> {
  const total = files.flatMap(({ hunks }) => hunks).length;
  const choice: Choice = { hunks: [], accept: [] };
  let takeRest = false;
  showWrapped(out, [styled("dim", HELP)]);
  for (const file of files) {
    // A governing file is asked about by name, even after "all".
    const governing = unaccepted(file);
    for (const hunk of file.hunks) {
      if (takeRest && governing.length === 0) {
        choice.hunks.push(hunk.number);
        continue;
      }
      out.line();
      showFileHeading(out, file, "governing file");
      showHunk(out, hunk);
      const verb =
        governing.length > 0 ? `Accept the governing file ${printableLine(governing.join(", "))}:` : "Apply";
      const answer = await asker.choose(`${verb} hunk ${hunk.number} of ${total}?`, ANSWERS);
      if (answer === undefined || answer === "quit") return undefined;
      if (answer === "done") return choice;
      if (answer === "no") continue;
      takeRest ||= answer === "all";
      choice.hunks.push(hunk.number);
      choice.accept.push(...governing);
    }
  }
  return choice;
}

import * as z from "zod";
import { leftOut } from "../../events/left-out.ts";
import { changedFile as changedFileSchema } from "../../events/schema.ts";
import { hunkText } from "./patch.ts";
import { changedFile, type FileReview, type Hunk, type Review } from "./review.ts";

const hunk = z.object({
  number: z.int().describe("Counts from 1 across all files."),
  kind: z.enum(["lines", "mode", "whole"]),
  text: z.string(),
});

export const diffSchema = z.object({
  files: z.array(changedFileSchema.extend({ hunks: z.array(hunk) })),
  left_out: z.array(leftOut).describe("What the agent changed and can never be applied."),
});

/** A review as `paddock diff --json` and the API give it. */
export function diffAsJson({ files, leftOut }: Review): z.infer<typeof diffSchema> {
  return { files: files.map(fileAsJson), left_out: leftOut };
}

function fileAsJson(file: FileReview) {
  const textOf = (hunk: Hunk) =>
    hunk.kind === "lines" ? `${hunk.range}\n${Buffer.from(hunkText(hunk), "latin1")}` : hunk.description;
  const hunks = file.hunks.map((hunk) => ({ number: hunk.number, kind: hunk.kind, text: textOf(hunk) }));
  return { ...changedFile(file), hunks };
}

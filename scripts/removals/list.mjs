// The protections in test/removals/, each with the edits that take it out and the test that must then fail.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { root } from "../setup.mjs";

const FOLDER = join(root, "test/removals");

const removalSchema = z.strictObject({
  protection: z.string(),
  edits: z.array(z.strictObject({ file: z.string(), old: z.string().min(1), new: z.string() })).min(1),
  test: z.string(),
  /** A part of the test's title. */
  title: z.string().min(1),
});

export function listRemovals() {
  return readdirSync(FOLDER)
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => {
      const removals = z.array(removalSchema).parse(parse(readFileSync(join(FOLDER, file), "utf8")));
      const section = basename(file, ".yaml");
      return removals.map((removal) => ({ ...removal, name: `${section}: ${removal.protection}` }));
    });
}

/** The text of each file that a removal edits, as it is without the protection. */
export function editedFiles({ name, edits }) {
  const texts = new Map();
  for (const edit of edits) {
    const parts = (texts.get(edit.file) ?? readFileSync(join(root, edit.file), "utf8")).split(edit.old);
    if (parts.length !== 2) {
      const found = `${edit.file} has ${JSON.stringify(edit.old)} ${parts.length - 1} times, not once`;
      throw new Error(`${name}: ${found}. Bring its edit in test/removals/ up to date.`);
    }
    texts.set(edit.file, parts.join(edit.new));
  }
  return texts;
}

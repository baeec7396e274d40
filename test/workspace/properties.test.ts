import { chmodSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FileRules, NO_PATTERNS } from "../../src/policy/file-rules.ts";
import { applyStage } from "../../src/workspace/apply/apply.ts";
import { mergeLines } from "../../src/workspace/apply/merge.ts";
import { undoLastApply } from "../../src/workspace/apply/undo.ts";
import { applyEdits, editsBetween } from "../../src/workspace/review/line-edits.ts";
import { reviewStage } from "../../src/workspace/review/review.ts";
import { Stage } from "../../src/workspace/staging/stage.ts";
import { EMPTY_STATE, tidyChanges } from "../../src/workspace/staging/state.ts";
import { listFiles } from "../../src/workspace/walk.ts";
import { snapshot } from "../support/snapshot.ts";
import { scratchFolder } from "../support/world.ts";

const RULES = new FileRules(NO_PATTERNS);
const SETTINGS = { seed: 20261225, numRuns: 120 };

function writeTree(root, entries) {
  mkdirSync(root);
  for (const { path, content, mode = 0o644, isLink } of entries) {
    try {
      mkdirSync(dirname(join(root, path)), { recursive: true, mode: 0o750 });
      if (isLink) symlinkSync(`nowhere-${content.length}`, join(root, path));
      else writeFileSync(join(root, path), content, { flag: "wx" });
      if (!isLink) chmodSync(join(root, path), mode);
    } catch {
      // An earlier entry has taken this name, or made a file of its folder.
    }
  }
}

/** A stage whose changes turn one tree into the other. */
function stageBetween(scratch, before, after) {
  const folder = mkdtempSync(join(scratch, "case-"));
  const [root, wanted] = [join(folder, "project"), join(folder, "wanted")];
  writeTree(root, before);
  writeTree(wanted, after);
  const stage = new Stage({ root, stateFolder: folder }, "s");
  const paths = new Set([...listFiles(root), ...listFiles(wanted)]);
  const changes = [...paths].map((path) => ({
    path,
    before: stage.blobs.capture(root, path),
    after: stage.blobs.capture(wanted, path),
  }));
  stage.write({ ...EMPTY_STATE, changes: tidyChanges(changes) });
  return { stage, root, wanted };
}

const hunksOf = (stage) => reviewStage(stage, RULES).files.flatMap(({ hunks }) => hunks);

test("applying any subset of hunks gives exactly that subset, and the rest can follow", () => {
  const scratch = scratchFolder();
  // A site is one known edit, far enough from the next to be one hunk, so the expected text needs no diff.
  const site = fc
    .record({ removed: fc.nat(3), added: fc.nat(3), taken: fc.boolean() })
    .filter(({ removed, added }) => removed + added > 0);
  const file = fc.record({
    sites: fc.array(site, { minLength: 1, maxLength: 5 }),
    ending: fc.constantFrom("\n", "\r\n"),
    tail: fc.constantFrom("", "last", "last\n", "caf\xe9"),
  });
  const render = ({ sites, ending, tail }, isChanged) => {
    const lines = (label, amount) =>
      Array.from({ length: amount }, (_, line) => `${label} ${line}${ending}`).join("");
    const pieces = sites.map(
      (each, index) =>
        lines(`same ${index}`, 7) +
        (isChanged(each) ? lines(`new ${index}`, each.added) : lines(`old ${index}`, each.removed)),
    );
    return Buffer.from(pieces.join("") + tail, "latin1");
  };

  fc.assert(
    fc.property(fc.array(file, { minLength: 1, maxLength: 3 }), (files) => {
      const treeWith = (isChanged) =>
        files.map((each, index) => ({ path: `f${index}`, content: render(each, isChanged) }));
      const contents = (isChanged) =>
        Object.fromEntries(
          treeWith(isChanged).map(({ path, content }) => [path, `644 ${content.toString("latin1")}`]),
        );
      const { stage, root } = stageBetween(
        scratch,
        treeWith(() => false),
        treeWith(() => true),
      );
      const sites = files.flatMap((each) => each.sites);
      expect(hunksOf(stage)).toHaveLength(sites.length);

      const hunks = sites.flatMap(({ taken }, index) => (taken ? [index + 1] : []));
      applyStage(stage, RULES, { hunks });
      expect(snapshot(root)).toEqual(contents(({ taken }) => taken));
      expect(hunksOf(stage)).toHaveLength(sites.length - hunks.length);
      applyStage(stage, RULES, {});
      expect(snapshot(root)).toEqual(contents(() => true));
    }),
    SETTINGS,
  );
});

const text = fc.array(fc.constantFrom("a\n", "b\n", "\n", "c\r\n", "d", "e\n"), { maxLength: 30 });
const tree = fc.array(
  fc.record({
    path: fc
      .array(fc.constantFrom("a", "b", "c d", "a.é"), { minLength: 1, maxLength: 3 })
      .map((names) => names.join("/")),
    content: fc.oneof(
      text.map((lines) => lines.join("")),
      fc.uint8Array({ maxLength: 20 }),
    ),
    mode: fc.constantFrom(0o644, 0o755, 0o600, 0o444),
    isLink: fc.constantFrom(false, false, false, true),
  }),
  { maxLength: 8 },
);

test("apply then undo restores every byte and mode, whichever hunks were taken", () => {
  const scratch = scratchFolder();
  const withoutFolders = (entries) =>
    Object.entries(entries).filter(([, entry]) => !entry.startsWith("folder"));
  fc.assert(
    fc.property(tree, tree, fc.infiniteStream(fc.boolean()), (before, after, choices) => {
      const { stage, root, wanted } = stageBetween(scratch, before, after);
      const [original, staged] = [snapshot(root), stage.read().changes];
      const hunks = hunksOf(stage)
        .map(({ number }) => number)
        .filter(() => choices.next().value);

      applyStage(stage, RULES, { hunks });
      expect(applyStage(stage, RULES, {}).conflicts).toEqual([]);
      expect(withoutFolders(snapshot(root))).toEqual(withoutFolders(snapshot(wanted)));
      for (let undone = undoLastApply(stage); undone; undone = undoLastApply(stage))
        expect(undone.conflicts).toEqual([]);
      expect(snapshot(root)).toEqual(original);
      expect(stage.read().changes).toEqual(staged);
    }),
    SETTINGS,
  );
});

test("the edits between two texts rebuild the second, and a merge with one side unchanged is the other", () => {
  fc.assert(
    fc.property(text, text, (before, after) => {
      expect(applyEdits(before, editsBetween(before, after))).toEqual(after);
      for (const sides of [
        [before, after],
        [after, before],
        [after, after],
      ]) {
        expect(mergeLines(before, ...sides)).toEqual({ lines: after, clean: true });
      }
    }),
    SETTINGS,
  );
});

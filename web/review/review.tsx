import type { KeyboardEvent } from "react";
import { count } from "../../src/base/wording.ts";
import type { Body } from "../../src/sdk/api.ts";
import { useMay } from "../access/me.ts";
import { DangerButton } from "../parts/dialog.tsx";
import { Check } from "../parts/form.tsx";
import { useParameter } from "../parts/parameter.ts";
import { Trouble } from "../parts/states.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { type Diff, hunksOf, useChoice } from "./choice.ts";
import { ConflictSummary, useConflicts } from "./conflicts.tsx";
import { FileChanges } from "./file-changes.tsx";
import { FileTree } from "./file-tree.tsx";
import type { Selection } from "./propose.tsx";

interface ReviewProps {
  diff: Diff;
  isBusy: boolean;
  onApply(body: Body<"applyChanges">): void;
  onPropose(selection: Selection): void;
  onDiscard(): void;
}

export function Review({ diff, isBusy, onApply, onPropose, onDiscard }: ReviewProps) {
  const { digest, files } = diff;
  const mayEdit = useMay()("edit");
  const choice = useChoice(diff);
  const [view, setView] = useParameter("view", "unified");
  const { conflicts, isKnown, error, areAsShown } = useConflicts(diff);
  const conflictOf = ({ path, from }: Diff["files"][number]) =>
    conflicts.get(path) ?? conflicts.get(from ?? path);
  const chosen = files.filter((file) => choice.stateOf([file]));
  const inTheWay = chosen.flatMap((file) => conflictOf(file) ?? []);
  const ordinary = files.filter(({ governing }) => !governing);
  const canApply = isKnown && !isBusy && chosen.length > 0 && inTheWay.every(({ mergeable }) => mergeable);
  const accept = chosen
    .filter(({ governing }) => governing)
    .flatMap(({ path, from }) => [path, from ?? []].flat());
  const selection = { digest, hunks: choice.hunks, accept };
  const canPropose = !isBusy && chosen.length > 0;

  // Governing files are taken only by name.
  function toggleAll() {
    if (choice.stateOf(ordinary) === true || ordinary.length === 0) choice.set(hunksOf(files), false);
    else choice.set(hunksOf(ordinary), true);
  }
  async function apply() {
    if (!canApply) return;
    const merge = inTheWay.length > 0;
    if (merge && !(await areAsShown())) return scrollTo(0, 0);
    onApply({ ...selection, merge });
  }
  return (
    <>
      <div className="review-bar">
        <Tabs
          label="Layout"
          value={view}
          onChange={setView}
          options={{ unified: "Unified", split: "Side by side" }}
        />
        {mayEdit && (
          <Check isChecked={choice.stateOf(files)} onChange={toggleAll}>
            {choice.hunks.length} of {count(hunksOf(files).length, "hunk")} chosen
          </Check>
        )}
        {mayEdit && (
          <div className="actions">
            <DangerButton label="Discard all" question="Discard these changes?" onConfirm={onDiscard}>
              The staged changes to {count(files.length, "file")} are dropped for good. The workspace is not
              touched.
            </DangerButton>
            <button
              type="button"
              aria-disabled={!canPropose}
              onClick={() => canPropose && onPropose(selection)}
            >
              Branch or pull request
            </button>
            <button type="button" className="primary" aria-disabled={!canApply} onClick={apply}>
              {inTheWay.length > 0 ? "Merge and apply" : "Apply"} {count(choice.hunks.length, "hunk")}
            </button>
          </div>
        )}
      </div>
      <Trouble error={error} />
      <ConflictSummary conflicts={inTheWay} />
      <div className="review">
        <FileTree files={files} choice={mayEdit ? choice : undefined} />
        {/* biome-ignore lint/a11y/noStaticElementInteractions: the keys come from the checkboxes within */}
        <div className="stack" onKeyDown={moveBetweenHunks}>
          {files.map((file) => (
            <FileChanges
              key={file.path}
              file={file}
              choice={mayEdit ? choice : undefined}
              isSplit={view === "split"}
              conflict={conflictOf(file)}
            />
          ))}
          {mayEdit && (
            <p className="quiet">In the diff, J and K move between hunks, and Space takes or leaves one.</p>
          )}
        </div>
      </div>
    </>
  );
}

function moveBetweenHunks({
  key,
  ctrlKey,
  metaKey,
  altKey,
  currentTarget,
  target,
}: KeyboardEvent<HTMLElement>) {
  if ((key !== "j" && key !== "k") || ctrlKey || metaKey || altKey) return;
  const boxes = [...currentTarget.querySelectorAll<HTMLElement>(".hunk-head input")];
  const side = key === "j" ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const beyond = boxes.filter((box) => (target as Node).compareDocumentPosition(box) & side);
  beyond.at(key === "j" ? 0 : -1)?.focus();
}

import { useEffect, useState } from "react";
import { Link, useLocation, useParams } from "wouter";
import { count, listSome } from "../../src/base/wording.ts";
import { LEFT_OUT_REASONS } from "../../src/display/labels.ts";
import type { Result } from "../../src/sdk/api.ts";
import { useMay } from "../access/me.ts";
import { hasCode } from "../api/failure.ts";
import { useRead, useWrite } from "../api/queries.ts";
import { Page } from "../parts/page.tsx";
import { Empty, Loaded, Notice, Trouble } from "../parts/states.tsx";
import { Name } from "../text/plain.tsx";
import { useTitle } from "./change-list.tsx";
import type { Diff } from "./choice.ts";
import { ProposeDialog, type Proposed, ProposedNotice, type Selection } from "./propose.tsx";
import { Review } from "./review.tsx";

export function ReviewPage() {
  const { id } = useParams<{ id: string }>();
  const [path] = useLocation();
  const may = useMay();
  const diff = useRead("getDiff", { params: { id } }, { holdsStill: true });
  const title = <Name text={useTitle(id)} />;
  const applying = useWrite("applyChanges");
  const discarding = useWrite("discardChanges");
  const undoing = useWrite("undoApply", () => applying.reset());
  const [proposing, setProposing] = useState<Selection>();
  const [proposed, setProposed] = useState<Proposed>();
  const error = applying.error ?? discarding.error ?? undoing.error;
  const outcome = error ?? applying.data ?? discarding.data ?? proposed;
  // The buttons follow the reader down a long diff, and what came of them is said at its top.
  useEffect(() => {
    if (outcome) scrollTo(0, 0);
  }, [outcome]);

  function forgetOutcome() {
    for (const write of [applying, discarding, undoing]) write.reset();
    setProposed(undefined);
  }

  return (
    <Page
      title="Review"
      about={may("follow") ? <Link href={path.replace(/\/review$/, "")}>{title}</Link> : title}
    >
      <Trouble error={error} />
      {applying.data && (
        <Applied report={applying.data} onUndo={() => undoing.mutate({ params: { id }, body: {} })} />
      )}
      {proposed && <ProposedNotice made={proposed} />}
      {proposing && (
        <ProposeDialog
          id={id}
          selection={proposing}
          onClose={() => setProposing(undefined)}
          onDone={(made) => {
            forgetOutcome();
            setProposing(undefined);
            setProposed(made);
          }}
        />
      )}
      {undoing.data && (
        <Notice tone="neutral">
          Took back {count(undoing.data.restored.length, "file")}. Its changes are staged again.
        </Notice>
      )}
      {discarding.data && (
        <Notice tone="neutral">
          Discarded the changes to {count(discarding.data.discarded.length, "file")}.
        </Notice>
      )}
      {hasCode(diff.error, "busy") ? (
        <Empty title="It is still at work.">Its changes appear here when it stops.</Empty>
      ) : (
        <Loaded from={diff}>
          {(read) => (
            <>
              {read.files.length === 0 ? (
                <Empty title="No changes are staged.">What is changed from now on appears here.</Empty>
              ) : (
                <Review
                  key={read.digest}
                  diff={read}
                  isBusy={applying.isPending}
                  onApply={(body) => {
                    forgetOutcome();
                    applying.mutate({ params: { id }, body });
                  }}
                  onPropose={setProposing}
                  onDiscard={() => {
                    forgetOutcome();
                    discarding.mutate({ params: { id }, body: { digest: read.digest } });
                  }}
                />
              )}
              <LeftOut files={read.leftOut} />
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Applied({ report, onUndo }: { report: Result<"applyChanges">; onUndo(): void }) {
  const { applied, marked, hunksLeft } = report;
  const sentences = [
    `Applied ${count(applied.length, "file")}: ${listSome(applied)}.`,
    marked.length > 0 && `There are conflict markers to settle in ${listSome(marked)}.`,
    hunksLeft > 0 && `Still staged: ${count(hunksLeft, "hunk")}.`,
  ];
  return (
    <Notice tone={marked.length > 0 ? "warning" : "good"}>
      <Name text={sentences.filter(Boolean).join(" ")} />
      <button type="button" onClick={onUndo}>
        Undo
      </button>
    </Notice>
  );
}

function LeftOut({ files }: { files: Diff["leftOut"] }) {
  return Object.entries(LEFT_OUT_REASONS).map(([reason, label]) => {
    const paths = files.filter((file) => file.reason === reason).map(({ path }) => path);
    return (
      paths.length > 0 && (
        <p key={reason} className="quiet">
          Never applied ({label}): <Name text={listSome(paths)} />
        </p>
      )
    );
  });
}

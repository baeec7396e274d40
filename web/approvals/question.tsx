import { titleOf } from "../../src/display/card.ts";
import type { Approval, Question } from "../../src/sdk/generated/shapes.ts";
import { REFRESH_MS, useRead } from "../api/queries.ts";
import { FrameCard } from "../frames/frame-card.tsx";
import { Disclosure } from "../parts/disclosure.tsx";
import { Loaded } from "../parts/states.tsx";
import { Name } from "../text/plain.tsx";
import { ApprovalCard } from "./approval-card.tsx";

function useQuestion(id: string, isWanted = true) {
  const isFinal = (read?: Approval) => read !== undefined && read.status !== "pending";
  const everyMs = (read?: Approval) => !isFinal(read) && REFRESH_MS.list;
  return useRead("getApproval", { params: { id } }, { isWanted, isFinal, everyMs });
}

export interface QuestionProps {
  approval: Approval;
  /** Away from its own session or run, it links there. */
  showsOrigin?: boolean;
}

function QuestionView(props: QuestionProps) {
  return props.approval.kind === "frame" ? <FrameCard {...props} /> : <ApprovalCard {...props} />;
}

/** The log says only that it was asked. Whether it is still open, the server knows. */
export function LiveQuestion({ id, showsOrigin }: { id: string; showsOrigin?: boolean }) {
  const approval = useQuestion(id);
  return (
    <Loaded from={approval}>{(read) => <QuestionView approval={read} showsOrigin={showsOrigin} />}</Loaded>
  );
}

/** One that is over takes a line, until it is opened. */
export function PastQuestion({
  question,
  outcome,
  showsOrigin,
}: {
  question: Question;
  outcome: string;
  showsOrigin?: boolean;
}) {
  const summary = (
    <>
      <span className="mark neutral" aria-hidden="true">
        ?
      </span>
      <strong>
        <Name text={titleOf(question)} />
      </strong>
      <span className="clipped quiet">
        <Name text={question.summary} />
      </span>
      <span className="clipped verdict">
        <Name text={outcome} />
      </span>
    </>
  );
  return (
    <Disclosure
      className="call"
      summary={summary}
      content={() => <LiveQuestion id={question.id} showsOrigin={showsOrigin} />}
    />
  );
}

/** One that was seen in a list of the open ones. Once it leaves that list, it says how it ended. */
export function SeenQuestion({ seen, isListed }: { seen: Approval; isListed: boolean }) {
  const { data } = useQuestion(seen.id, !isListed);
  return <QuestionView approval={isListed ? seen : (data ?? seen)} showsOrigin />;
}

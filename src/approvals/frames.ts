import { Problem } from "../base/problem.ts";
import type { Answer, Approval } from "../events/schema.ts";
import { checkAnswer } from "../frames/answer.ts";
import { type Frame, frameSchema } from "../frames/schema.ts";

/** Nothing, for any other question, and for a frame that was not kept since transcripts are off. */
export function frameIn({ kind, input }: Pick<Approval, "kind" | "input">): Frame | undefined {
  return kind === "frame" ? frameSchema.safeParse(input).data : undefined;
}

/** An answer as it is stored. A frame takes only an action or a dismissal, and no other question takes an action. */
export function fitAnswer(approval: Approval, answer: Answer): Answer {
  const { id, kind } = approval;
  const { action, values = {} } = answer;
  if (action === undefined) {
    if (kind !== "frame" || answer.verdict === "denied") return answer;
    throw notAnApproval(id);
  }
  if (kind !== "frame") {
    const remedy = `Use \`paddock approvals approve ${id}\` or \`deny\`.`;
    throw new Problem("invalid_request", `Question ${id} is an approval, and takes no action.`, remedy);
  }
  const frame = frameIn(approval);
  if (!frame) {
    const message = `Frame ${id} was not kept, so no answer can be checked against it.`;
    throw new Problem("conflict", message, "Answer it where it is showing, or dismiss it.");
  }
  const checked = checkAnswer(frame, { action, values });
  if (!("problem" in checked)) return { ...answer, ...checked };
  const { param, problem } = checked;
  throw new Problem("invalid_request", `${param} ${problem}.`, "Correct it. The frame is still open.", {
    param,
  });
}

function notAnApproval(id: string): Problem {
  const remedy = `Answer it with \`paddock approvals answer ${id}\`, or at /api/frames/${id}/answer.`;
  return new Problem("invalid_request", `Question ${id} is a frame, which cannot be approved.`, remedy);
}

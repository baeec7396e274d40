import type { History, StageState } from "../staging/state.ts";
import type { Captured } from "./capture.ts";

const NO_HISTORY: History = { commits: [], settled: 0, reviewedOnly: [], leftOut: [] };

/** What the agent's `.git` holds now takes the place of what it held, so an amend, a reset or a rebase counts. */
export function withCaptured(state: StageState, tip: string | undefined, captured?: Captured): StageState {
  const { commits, settled, reviewedOnly, leftOut } = state.history ?? NO_HISTORY;
  const omissions = [...(settled > 0 ? leftOut : []), ...(captured?.leftOut ?? [])];
  const history: History = {
    commits: [...commits.slice(0, settled), ...(captured?.commits ?? [])],
    settled,
    reviewedOnly: [...new Set([...reviewedOnly, ...(captured?.reviewedOnly ?? [])])],
    leftOut: [...new Map(omissions.map((omission) => [omission.path, omission])).values()],
  };
  if (tip !== undefined) history.tip = tip;
  if (captured?.lost) history.lost = captured.lost;
  return { ...state, history };
}

/** For when the agent's `.git` is gone: no later turn can rewrite these commits. */
export function settled({ tip: _tip, ...history }: History): History {
  return { ...history, settled: history.commits.length };
}

/** What the commits hold at these paths was turned down, or is the user's by now. */
export function withReviewedOnly(state: StageState, paths: readonly string[]): StageState {
  const { history } = state;
  if (!history && !state.kept.includes(".git")) return state;
  const reviewedOnly = [...new Set([...(history?.reviewedOnly ?? []), ...paths])];
  return { ...state, history: { ...(history ?? NO_HISTORY), reviewedOnly } };
}

/** The commits of an apply that is undone, before any that were made since. */
export function joined(earlier: History | undefined, later: History | undefined): History | undefined {
  if (!earlier || !later) return earlier ?? later;
  return {
    ...later,
    commits: [...earlier.commits, ...later.commits],
    settled: earlier.commits.length + later.settled,
    reviewedOnly: [...new Set([...earlier.reviewedOnly, ...later.reviewedOnly])],
    leftOut: [...earlier.leftOut, ...later.leftOut],
  };
}

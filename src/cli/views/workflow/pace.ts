import { nodesOf, type StepTree } from "../../../workflows/step-tree.ts";

interface Sample {
  atMs: number;
  ended: number;
}

const WINDOW_MS = 60_000;
/** Less would say more about the start than about the pace. */
const WATCHED_MIN_MS = 1000;

/** Estimates each fan-out's time left from its pace in the last minute, so that a pause or a resume does not count. */
export class Pace {
  #samples = new Map<string, Sample[]>();

  leftMs(tree: StepTree, nowMs: number): Map<string, number> {
    const estimates = new Map<string, number>();
    const kept = new Map<string, Sample[]>();
    for (const { path, state, items } of nodesOf(tree)) {
      if (!items || state !== "running") continue;
      const ended = items.done + items.failed;
      const samples = this.#samples.get(path) ?? [];
      if (samples.at(-1)?.ended !== ended) samples.push({ atMs: nowMs, ended });
      while (samples.length > 2 && (samples[1] as Sample).atMs < nowMs - WINDOW_MS) samples.shift();
      kept.set(path, samples);
      const [first, last] = [samples[0], samples.at(-1)] as [Sample, Sample];
      if (ended <= first.ended || nowMs - first.atMs < WATCHED_MIN_MS) continue;
      const leftMs = ((items.total - ended) * (last.atMs - first.atMs)) / (ended - first.ended);
      const overdueMs = nowMs - last.atMs;
      if (overdueMs < leftMs) estimates.set(path, leftMs - overdueMs);
    }
    this.#samples = kept;
    return estimates;
  }
}

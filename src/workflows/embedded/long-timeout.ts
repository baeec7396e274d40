/** Past this, `setTimeout` fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Returns the function that cancels it. */
export function longTimeout(onTime: () => void, ms: number): () => void {
  let timer: NodeJS.Timeout;
  const arm = (leftMs: number) => {
    const onEnd = leftMs > LONGEST_TIMER_MS ? () => arm(leftMs - LONGEST_TIMER_MS) : onTime;
    timer = setTimeout(onEnd, Math.min(leftMs, LONGEST_TIMER_MS));
  };
  arm(ms);
  return () => clearTimeout(timer);
}

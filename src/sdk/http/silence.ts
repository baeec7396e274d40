/** The longest that Node's timers can wait. */
const TIMER_MS_MAX = 2 ** 31 - 1;
const MISSED_KEEP_ALIVES = 3;
/** For the network, and a server that is busy. */
const GRACE_MS = 1000;

/** How long a stream may say nothing, given how often its server says that it writes. It is the SDK's only time-out. */
export function silenceMsOf(headers: Headers): number | undefined {
  const seconds = Number(headers.get("x-paddock-keep-alive"));
  return seconds > 0 ? Math.min(MISSED_KEEP_ALIVES * seconds * 1000 + GRACE_MS, TIMER_MS_MAX) : undefined;
}

/** Times only the waits for the server, so a slow reader does not make it look silent. */
export async function unlessSilent<T>(
  waiting: Promise<T>,
  silenceMs: number | undefined,
  hangUp: AbortController,
): Promise<T> {
  if (silenceMs === undefined) return waiting;
  const timer = setTimeout(
    () => hangUp.abort(new Error(`nothing arrived for ${silenceMs / 1000} seconds`)),
    silenceMs,
  );
  try {
    return await waiting;
  } finally {
    clearTimeout(timer);
  }
}

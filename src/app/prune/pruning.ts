/** How a prune goes about its work. */
export interface Pruning {
  /** Only says what it would do. */
  dryRun?: boolean;
  /** Also removes sessions with work that was never applied. */
  discardStaged?: boolean;
  signal: AbortSignal;
  /** Where this process also runs turns, puts a removal in order with all else that uses the session. */
  inOrder?<T>(sessionId: string, step: () => Promise<T>): Promise<T>;
}

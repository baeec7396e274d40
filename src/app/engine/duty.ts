/** One kind of work that is placed on workers: see `performPlaced`. Its file needs nothing of Temporal's SDK. */
export interface Duty<Input = never> {
  /** Its activity's name. */
  name: string;
  /** A worker that has this many, by either queue, stops polling the shared one. A poll that is out may bring more. */
  slots: number;
  /** Its input and its answer enter Temporal's history. What it throws is logged here, and does not. */
  perform(input: Input, call: Call): Promise<unknown>;
}

export interface Call {
  /** Fires when the workflow cancels it, or Temporal has given it up. It does not when the worker drains. */
  signal: AbortSignal;
  /** This worker's own task queue. */
  worker: string;
  /** It came by the worker's own queue. */
  isReturning: boolean;
  /** An earlier try by the shared queue failed, or its worker died. */
  isRetry: boolean;
}

/** Leaves the work to be tried again from the shared queue, with nothing logged. */
export class Pass extends Error {}

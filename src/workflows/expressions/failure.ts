import type { Value } from "./values.ts";

/**
 * What stops an evaluation, unless `||`, `&&`, `exists` or `all` can do without the value. Those may drop many,
 * so it has no stack, and its reason is worded only when it is shown.
 */
export class Failure {
  /** The loop variables at the time, outermost first. */
  readonly variables: Array<[name: string, value: Value]> = [];
  constructor(readonly reason: () => string) {}
}

/** A limit was passed. No operator drops it. */
export class Overrun extends Failure {}

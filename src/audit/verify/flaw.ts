/** What is wrong with a trail. Checking stops at the first. */
export class Flaw extends Error {
  /** In a file. */
  line?: number;

  constructor(
    message: string,
    readonly entry?: number,
  ) {
    super(message);
  }
}

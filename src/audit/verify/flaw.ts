/** What is wrong with a trail. Checking stops at the first. */
export class Flaw extends Error {
  /** In a file. */
  line?: number;
  /** The trail may be sound, under a key that was not given. */
  isOtherKey?: true;
  /** It lies before the first entry, though it could be told only at the end. */
  isAtStart?: true;

  constructor(
    message: string,
    readonly entry?: number,
  ) {
    super(message);
  }
}

import { Cron } from "croner";
import { errorMessage } from "../../base/errors.ts";

/** Whatever fires at all does so again, so any start will do to find out. */
export const SOME_TIME = Date.UTC(2025, 0, 1);

/** A cron pattern, matched against wall times. It knows nothing of zones. */
export class Pattern {
  /** It names times of day, as `30 2 * * *` does, and not an interval, as `30 * * * *` does. */
  readonly isFixed: boolean;
  readonly #cron: Cron;

  constructor(text: string) {
    // Croner would take it for a single date.
    if (text.includes(":")) throw new Error("it has a colon");
    this.#cron = new Cron(text, { mode: "5-or-6-parts", utcOffset: 0 });
    const timeFields = String(this.#cron.getPattern()).trim().split(/\s+/).slice(0, -3);
    this.isFixed = !timeFields.some((field) => /[*?/]|^0-23$/.test(field));
  }

  /** Infinity if there is none. */
  firstAfter(wall: number): number {
    return this.#cron.nextRun(new Date(wall))?.getTime() ?? Number.POSITIVE_INFINITY;
  }
}

export function patternProblem(text: string): string | undefined {
  try {
    const fires = Number.isFinite(new Pattern(text).firstAfter(SOME_TIME));
    return fires ? undefined : "never fires, since no such date exists";
  } catch (error) {
    const count = text.trim().split(/\s+/).length;
    const isMiscounted = !text.startsWith("@") && count !== 5 && count !== 6;
    const cause = isMiscounted ? `it has ${count}` : errorMessage(error).replace(/^CronPattern: |\.$/g, "");
    return `must be five cron fields such as "30 2 * * 1-5", or six with seconds first (${cause})`;
  }
}

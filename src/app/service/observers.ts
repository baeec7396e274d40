import type { Caller } from "../../access/roles.ts";
import { errorMessage } from "../../base/errors.ts";
import type { Redactor } from "../../base/redactor.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { Session } from "../../sessions/session.ts";
import type { Turn, TurnStatus } from "../../sessions/turn-records.ts";
import type { RunRecord } from "../../workflows/embedded/records.ts";
import type { Service } from "./service.ts";

interface Watch<Status> {
  /** Its events are redacted already. A turn that is ended without being run shows none. */
  see(event: SessionEvent): void;
  /** Called once, however the turn ends. */
  end(status: Status): void;
}

export type TurnWatch = Watch<TurnStatus>;

/** Is told of each turn. `redactor` also knows the secrets that only this turn brings. */
export type TurnObserver = (about: { turn: Turn; caller: Caller; redactor: Redactor }) => TurnWatch;

/** A watch of the time that a process has with a run. It ends with the status that the run is left in. */
export type RunWatch = Watch<string>;

/** It sees the events of the steps' own sessions too. */
export type RunObserver = (about: { run: RunRecord; redactor: Redactor }) => RunWatch;

/** Shows a turn to every observer from now until `end`. */
export function observeTurn({ runner, app }: Service, { log }: Session, turn: Turn, caller: Caller) {
  const watch = watchAll(app, `Turn ${turn.id}`, runner.observers, { turn, caller, redactor: log.redactor });
  log.subscribe(watch.see);
  return watch;
}

export function observeRun({ supervisor, app }: Service, run: RunRecord, redactor: Redactor): RunWatch {
  return watchAll(app, `Run ${run.id}`, supervisor.observers, { run, redactor });
}

/** No observer can make its subject fail. */
function watchAll<About extends { redactor: Redactor }, Status>(
  app: Service["app"],
  subject: string,
  observers: ReadonlyArray<(about: About) => Watch<Status>>,
  about: About,
): Watch<Status> {
  const safely = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      app.warn(about.redactor.text(`${subject} could not be observed: ${errorMessage(error)}`));
      return undefined;
    }
  };
  const watches = observers.flatMap((observe) => safely(() => observe(about)) ?? []);
  return {
    see(event) {
      for (const watch of watches) safely(() => watch.see(event));
    },
    end(status) {
      for (const watch of watches.splice(0)) safely(() => watch.end(status));
    },
  };
}

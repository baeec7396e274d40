import type { Caller } from "../../access/roles.ts";
import { DEFAULT_AGENT } from "../../agents/agent.ts";
import { errorMessage } from "../../base/errors.ts";
import type { Redactor } from "../../base/redactor.ts";
import type { SessionEvent } from "../../events/schema.ts";
import type { Session } from "../../sessions/session.ts";
import type { Turn, TurnStatus } from "../../sessions/turn-records.ts";
import type { Service } from "./service.ts";

export interface TurnWatch {
  /** Its events are redacted already. A turn that is ended without being run shows none. */
  see(event: SessionEvent): void;
  /** Called once, however the turn ends. */
  end(status: TurnStatus): void;
}

/** Is told of each turn. `redactor` also knows the secrets that only this turn brings. */
export type TurnObserver = (about: { turn: Turn; caller: Caller; redactor: Redactor }) => TurnWatch;

/** Shows a turn to every observer from now until `end`. No observer can make it fail. */
export function observeTurn({ runner, app }: Service, { log }: Session, turn: Turn, caller: Caller) {
  const { redactor } = log;
  const safely = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      app.warn(redactor.text(`Turn ${turn.id} could not be observed: ${errorMessage(error)}`));
      return undefined;
    }
  };
  const watches = runner.observers.flatMap(
    (observe) => safely(() => observe({ turn, caller, redactor })) ?? [],
  );
  log.subscribe((event) => {
    for (const watch of watches) safely(() => watch.see(event));
  });
  return {
    end(status: TurnStatus): void {
      for (const watch of watches.splice(0)) safely(() => watch.end(status));
    },
  };
}

export function agentOf({ terms }: Turn): string {
  return terms.agent ?? DEFAULT_AGENT;
}

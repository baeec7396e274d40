import { diagnose } from "../../models/diagnose.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import type { ModelFailure } from "../../models/failures.ts";
import type { Course } from "./course.ts";

/** Decides which of a provider's failures end the turn. The agent deals with the others itself. */
export class Failures {
  /** Nothing listened at the turn's provider last time either. */
  #wasUnreachable = false;

  constructor(
    private readonly own: Endpoint,
    private readonly course: Course,
  ) {}

  diagnose(error: unknown, { name, provider, link }: Endpoint): ModelFailure {
    return diagnose(error, { model: name, provider, credentials: link.credentials });
  }

  add(failure: ModelFailure, { name, provider }: Endpoint): void {
    const isOwn =
      failure.scope === "model" ? name === this.own.name : provider.name === this.own.provider.name;
    const isUnreachable = isOwn && failure.recovery === "reconnect";
    const lasts = isUnreachable ? this.#wasUnreachable : failure.scope !== undefined;
    this.#wasUnreachable = isUnreachable;
    this.course.fail(failure, isOwn && lasts);
  }

  clear(): void {
    this.#wasUnreachable = false;
    this.course.lastFailure = this.course.stopReason;
  }
}

import type { Api, Body, Result } from "../api.ts";
import { type List, onePageList } from "../list.ts";

export type Trigger = Result<"listTriggers">["data"][number];

/** Workflows' schedules and webhooks. Only a server runs them. */
export class Triggers {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  list(): List<Trigger> {
    return onePageList(() => this.#api.call("listTriggers"));
  }

  async pause(workflow: string, body: Body<"pauseTriggers"> = {}): Promise<Trigger[]> {
    return (await this.#api.call("pauseTriggers", { params: { workflow }, body, isRepeatable: true })).data;
  }

  async resume(workflow: string, body: Body<"resumeTriggers"> = {}): Promise<Trigger[]> {
    return (await this.#api.call("resumeTriggers", { params: { workflow }, body, isRepeatable: true })).data;
  }

  /** Starts a run as the trigger would. `runId` is null if the trigger's `if` does not hold. */
  fire(workflow: string, body: Body<"fireTrigger"> = {}): Promise<Result<"fireTrigger">> {
    return this.#api.call("fireTrigger", { params: { workflow }, body, isRepeatable: true });
  }
}

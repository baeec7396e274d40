import type { Api, Body, Result } from "../api.js";
import { type List } from "../list.js";
export type Trigger = Result<"listTriggers">["data"][number];
/** Workflows' schedules and webhooks. Only a server runs them. */
export declare class Triggers {
    #private;
    constructor(api: Api);
    list(): List<Trigger>;
    pause(workflow: string, body?: Body<"pauseTriggers">): Promise<Trigger[]>;
    resume(workflow: string, body?: Body<"resumeTriggers">): Promise<Trigger[]>;
    /** Starts a run as the trigger would. `runId` is null if the trigger's `if` does not hold. */
    fire(workflow: string, body?: Body<"fireTrigger">): Promise<Result<"fireTrigger">>;
}

import type { Api, Body, Query } from "../api.js";
import type { Graph, RunStatus, RunSummary, SessionEvent, StepDetail, StepOutput } from "../generated/shapes.js";
import { type List } from "../list.js";
import { type RunResult, type WaitOptions } from "../run/wait.js";
import { Changes } from "./changes.js";
/** The runs of workflows. Each method takes a run's id. */
export declare class Runs extends Changes {
    #private;
    constructor(api: Api);
    /** With its steps, its spending and what it waits for. */
    get(id: string): Promise<RunStatus>;
    list(options?: Query<"listRuns">): List<RunSummary>;
    /** The stored events and then each new one. The one `result` comes last. */
    events(id: string, options?: Query<"streamRun"> & {
        signal?: AbortSignal;
    }): AsyncIterable<SessionEvent>;
    /** How it ended, whether well or not, or what it waits for. This rejects only if it could not be followed. */
    wait(id: string, options?: WaitOptions): Promise<RunResult>;
    /** How a finished step ended. `step` is a path, such as `label[3]`. */
    output(id: string, step: string): Promise<StepOutput>;
    /** What a step that has begun was given, and how it ended if it has. */
    step(id: string, step: string): Promise<StepDetail>;
    /** Of the definition that the run keeps. */
    outline(id: string): Promise<Graph>;
    /** It is kept until a step waits for it. */
    signal(id: string, name: string, payload?: unknown): Promise<void>;
    /** Goes on without a step that was interrupted, in place of repeating it. */
    skip(id: string, step: string): Promise<RunSummary>;
    /** Has it stop its steps and compensate. `wait` says when it has. */
    cancel(id: string, options?: Body<"cancelRun">): Promise<RunSummary>;
    /** Carries on a run that is paused, or that another process left. With `retry`, one that has failed. */
    resume(id: string, options?: Body<"resumeRun">): Promise<RunSummary>;
    /** Removes one that has ended, with its events and its staged work. */
    delete(id: string): Promise<void>;
}

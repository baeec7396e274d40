import type { Api, Body, Query, Result } from "../api.js";
import type { Graph, RunSummary, SessionEvent, Workflow } from "../generated/shapes.js";
import { type List } from "../list.js";
import { type RunResult, type WaitOptions } from "../run/wait.js";
export type StartOptions = Omit<Body<"startRun">, "workflow">;
export interface WorkflowRunOptions extends StartOptions, Omit<WaitOptions, "signal"> {
    /** Cancels the run. */
    signal?: AbortSignal;
}
/** Await it for the result, or iterate it for the events. It runs whether or not it is read. */
export type WorkflowRun = Promise<RunResult> & AsyncIterable<SessionEvent>;
/** A definition has the keys of a workflow file, spelt as they are there. */
export declare class Workflows {
    #private;
    constructor(api: Api);
    /** Starts a run and follows it. In process, `name` may be a file's path. */
    run(name: string, options?: WorkflowRunOptions): WorkflowRun;
    /** Resolves once the run is accepted, and does not follow it. If it is refused, nothing is made. */
    start(name: string, options?: StartOptions): Promise<RunSummary>;
    /** Says whether a run could start, by name or with a definition or its text. Nothing is made. */
    validate(workflow: string | Pick<Body<"validateWorkflow">, "definition" | "yaml">, options?: Omit<Body<"validateWorkflow">, "workflow" | "definition" | "yaml">): Promise<Result<"validateWorkflow">>;
    /** Stores a new revision, from a definition or from YAML text. One that no run could start with is refused. */
    put(name: string, definition: object | string, options?: Omit<Body<"putWorkflow">, "definition" | "yaml">): Promise<Workflow>;
    get(name: string): Promise<Workflow>;
    list(options?: Query<"listWorkflows">): List<Workflow>;
    delete(name: string): Promise<void>;
    /** The newest first. */
    revisions(name: string, options?: Query<"listWorkflowRevisions">): List<Result<"listWorkflowRevisions">["data"][number]>;
    /** As a Mermaid flowchart. */
    graph(name: string): Promise<string>;
    /** Its graph, as data. */
    outline(name: string): Promise<Graph>;
}

import { Agents } from "./resources/agents.js";
import { Approvals } from "./resources/approvals.js";
import { Frames } from "./resources/frames.js";
import { Keys } from "./resources/keys.js";
import { Project } from "./resources/project.js";
import { Audit, UsageReports } from "./resources/reports.js";
import { Runs } from "./resources/runs.js";
import { Sandboxes } from "./resources/sandboxes.js";
import { Sessions } from "./resources/sessions.js";
import { Anchors, People } from "./resources/team.js";
import { Triggers } from "./resources/triggers.js";
import { Turns } from "./resources/turns.js";
import { Workflows } from "./resources/workflows.js";
import { Workspaces } from "./resources/workspaces.js";
import { type RunOptions } from "./turn/options.js";
import { type Turn } from "./turn/turn.js";
export interface OpenOptions {
    /** The folder of Paddock's files and state. By default, `PADDOCK_HOME` or `~/.paddock`. */
    home?: string;
    /** In place of `process.env`. It needs a `PATH`, and has the providers' keys. */
    env?: Readonly<Record<string, string | undefined>>;
    /** Where relative paths start, and the default workspace. By default, the current folder. */
    cwd?: string;
    /** The hash that `paddock trust` prints. The files of the project at `cwd` must have it, and then have standing. */
    trust?: string;
    /** Is told what belongs to no turn. By default, `process.emitWarning`. */
    onWarning?(message: string): void;
}
export interface ConnectOptions {
    /** It may be a variable that is not set, for which `connect` throws. */
    apiKey: string | undefined;
    /** How often in a row a request or a stream is tried again. By default, 10. */
    maxRetries?: number;
}
/** Runs governed agents, in this process or on a server. */
export declare class Paddock {
    #private;
    readonly sessions: Sessions;
    readonly sandboxes: Sandboxes;
    readonly turns: Turns;
    readonly approvals: Approvals;
    readonly frames: Frames;
    readonly agents: Agents;
    readonly workflows: Workflows;
    readonly runs: Runs;
    readonly workspaces: Workspaces;
    readonly triggers: Triggers;
    readonly project: Project;
    readonly usage: UsageReports;
    readonly audit: Audit;
    readonly keys: Keys;
    readonly people: People;
    readonly anchors: Anchors;
    /** Runs agents in this process, with the user's own config and policy. A workspace is a path. */
    static open(options?: OpenOptions): Promise<Paddock>;
    /** Runs agents on a `paddock serve`. A workspace is a name. Nothing is sent before the first call. */
    static connect(url: string | URL, options: ConnectOptions): Paddock;
    private constructor();
    /** Starts a turn in a new session, and resolves once it is accepted. If it is refused, nothing is made. */
    run(prompt: string, options?: RunOptions): Promise<Turn>;
    /**
     * Waits for the turns and runs that it follows, and then lets the process exit. With `wait: false`, turns in this
     * process are interrupted, and those on a server go on without it. Runs still at work in this process are paused.
     */
    close({ wait }?: {
        wait?: boolean;
    }): Promise<void>;
}

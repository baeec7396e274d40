import type { Api, Query, Result } from "../api.js";
import { type List } from "../list.js";
type Subject = Query<"getEffectivePolicy">;
/** What the key's project has, and what binds it. */
export declare class Project {
    #private;
    constructor(api: Api, defaultWorkspace: string | undefined);
    /** The agents, workspaces and workflows that a new session or run can name. */
    choices(): Promise<Result<"getChoices">>;
    /** The rules that a new session would be under, each with its source. */
    rules(options?: Subject): Promise<Result<"getEffectivePolicy">>;
    /** What the rules make of an action, such as `shell(git push)`. Nothing is done. */
    explain(action: string, options?: Subject): Promise<Result<"explainAction">>;
    /** The caps on spending, and what counts against the daily ones. */
    caps(options?: Subject): Promise<Result<"getCaps">>;
    /** The names of the secrets that it may use. */
    secrets(): Promise<Result<"listSecrets">["data"]>;
    /** Its sessions and runs that have staged changes. */
    changes(options?: Query<"listChanges">): List<Result<"listChanges">["data"][number]>;
}
export {};

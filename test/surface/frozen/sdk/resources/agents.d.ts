import type { Api, Body, Query, Result } from "../api.js";
import type { Agent, AgentDefinition } from "../generated/shapes.js";
import { type List } from "../list.js";
export type Validation = Result<"validateAgent">;
/** A definition has the keys of an agent file, spelt as they are there. */
export declare class Agents {
    #private;
    constructor(api: Api, defaultWorkspace: string | undefined);
    /** Says whether a turn could run with an agent, given by name or as a definition. Nothing is made. */
    validate(agent: string | AgentDefinition, options?: Omit<Body<"validateAgent">, "agent" | "definition">): Promise<Validation>;
    list(options?: Query<"listDefinitions">): List<Agent>;
    get(name: string): Promise<Agent>;
    /** Stores a new revision. A definition that no turn could run with is refused. */
    put(name: string, definition: AgentDefinition, options?: Omit<Body<"putDefinition">, "definition">): Promise<Agent>;
    delete(name: string): Promise<void>;
    /** The newest first. */
    revisions(name: string): Promise<Result<"listRevisions">["data"]>;
}

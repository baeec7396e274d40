import type { Api, Body, Query, Result } from "../api.ts";
import type { Agent, AgentDefinition } from "../generated/shapes.ts";
import { type List, listOf } from "../list.ts";

export type Validation = Result<"validateAgent">;

/** A definition has the keys of an agent file, spelt as they are there. */
export class Agents {
  readonly #api: Api;
  readonly #defaultWorkspace: string | undefined;

  constructor(api: Api, defaultWorkspace: string | undefined) {
    this.#api = api;
    this.#defaultWorkspace = defaultWorkspace;
  }

  /** Says whether a turn could run with an agent, given by name or as a definition. Nothing is made. */
  validate(
    agent: string | AgentDefinition,
    options: Omit<Body<"validateAgent">, "agent" | "definition"> = {},
  ): Promise<Validation> {
    const subject = typeof agent === "string" ? { agent } : { definition: { ...agent } };
    const body = { ...options, ...subject, workspace: options.workspace ?? this.#defaultWorkspace };
    return this.#api.call("validateAgent", { body, isRepeatable: true });
  }

  list(options: Query<"listDefinitions"> = {}): List<Agent> {
    const read = (query: typeof options) => this.#api.call("listDefinitions", { query });
    return listOf(options, read, (agent) => agent.name);
  }

  get(name: string): Promise<Agent> {
    return this.#api.call("getDefinition", { params: { name } });
  }

  /** Stores a new revision. A definition that no turn could run with is refused. */
  put(
    name: string,
    definition: AgentDefinition,
    options: Omit<Body<"putDefinition">, "definition"> = {},
  ): Promise<Agent> {
    return this.#api.call("putDefinition", { params: { name }, body: { ...options, definition } });
  }

  delete(name: string): Promise<void> {
    return this.#api.call("deleteDefinition", { params: { name } });
  }

  /** The newest first. */
  async revisions(name: string): Promise<Result<"listRevisions">["data"]> {
    return (await this.#api.call("listRevisions", { params: { name } })).data;
  }
}

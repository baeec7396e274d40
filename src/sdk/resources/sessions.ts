import type { Api, Body, Query } from "../api.ts";
import type { Session, SessionEvent, TurnRecord } from "../generated/shapes.ts";
import { type List, listOf } from "../list.ts";
import type { SendOptions } from "../turn/options.ts";
import { sendMessage, type Turn } from "../turn/turn.ts";
import { Changes } from "./changes.ts";
import { type Files, sessionFiles } from "./files.ts";

export type SessionOptions = Body<"createSession">;

export class Sessions extends Changes {
  readonly #api: Api;
  readonly #defaultWorkspace: string | undefined;

  constructor(api: Api, defaultWorkspace: string | undefined) {
    super(api);
    this.#api = api;
    this.#defaultWorkspace = defaultWorkspace;
  }

  /** Makes a session with no turn yet. Whatever would refuse its first turn refuses this. */
  create(options: SessionOptions = {}): Promise<Session> {
    const body = { ...options, workspace: options.workspace ?? this.#defaultWorkspace };
    return this.#api.call("createSession", { body, isRepeatable: true });
  }

  get(id: string): Promise<Session> {
    return this.#api.call("getSession", { params: { id } });
  }

  list(options: Query<"listSessions"> = {}): List<Session> {
    const read = (query: typeof options) => this.#api.call("listSessions", { query });
    return listOf(options, read, (session) => session.id);
  }

  update(id: string, change: Body<"updateSession">): Promise<Session> {
    return this.#api.call("updateSession", { params: { id }, body: change, isRepeatable: true });
  }

  /** Removes it with its events and its staged work. */
  delete(id: string): Promise<void> {
    return this.#api.call("deleteSession", { params: { id } });
  }

  /** Starts its next turn. */
  send(id: string, prompt: string, options: SendOptions = {}): Promise<Turn> {
    return sendMessage(this.#api, id, prompt, options);
  }

  /** Stops whatever it is doing or waiting for. */
  async cancel(id: string): Promise<void> {
    await this.#api.call("cancelSession", { params: { id } });
  }

  /** As the agent sees them, with the staged changes. */
  files(id: string): Files {
    return sessionFiles(this.#api, id);
  }

  turns(id: string, options: Query<"listTurns"> = {}): List<TurnRecord> {
    const read = (query: typeof options) => this.#api.call("listTurns", { params: { id }, query });
    return listOf(options, read, (turn) => turn.id);
  }

  /** The events that are stored, the oldest first. */
  events(id: string, options: Query<"listEvents"> = {}): List<SessionEvent> {
    const read = (query: typeof options) => this.#api.call("listEvents", { params: { id }, query });
    return listOf(options, read, (event) => event.seq);
  }

  /** The stored events and then each new one, between turns too, until the loop is left or `signal` fires. */
  follow(id: string, options: { after?: number; signal?: AbortSignal } = {}): AsyncIterable<SessionEvent> {
    const { signal, ...query } = options;
    const start = () => this.#api.follow("streamSession", { params: { id }, query, signal });
    return { [Symbol.asyncIterator]: () => start()[Symbol.asyncIterator]() };
  }
}

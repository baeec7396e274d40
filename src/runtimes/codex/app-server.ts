import type * as z from "zod";
import type { AgentProcess } from "../external/agent-process.ts";
import { envelope } from "./messages.ts";

const METHOD_NOT_FOUND = -32601;

export interface Listener {
  notified(method: string, params: unknown): void;
  /** Nothing, for a request that it does not know. */
  asked(method: string, params: unknown): Promise<object> | undefined;
}

type Reply = Pick<z.infer<typeof envelope>, "result" | "error">;

/** JSON-RPC with `codex app-server`. Reading goes on while an answer is being decided. */
export class AppServer {
  readonly #waiting = new Map<unknown, (reply: Reply) => void>();
  readonly #broken: Promise<never>;
  #break: (reason: unknown) => void = () => {};
  #lastId = 0;

  constructor(readonly agent: AgentProcess) {
    this.#broken = new Promise((_, reject) => {
      this.#break = reject;
    });
    // It also ends after a turn that went well, when nobody is waiting.
    this.#broken.catch(() => {});
  }

  listen(listener: Listener): void {
    this.#read(listener).catch(this.#break);
  }

  /** Waits for `work`, unless Codex ends or says something malformed first. */
  until<T>(work: Promise<T>): Promise<T> {
    return Promise.race([work, this.#broken]);
  }

  /** A request that Codex may refuse. */
  attempt(method: string, params: object): Promise<Reply> {
    const id = ++this.#lastId;
    this.agent.send({ id, method, params });
    return this.until(new Promise((resolve) => this.#waiting.set(id, resolve)));
  }

  async request(method: string, params: object): Promise<unknown> {
    const { result, error } = await this.attempt(method, params);
    if (error) throw this.agent.failure(`refused ${method}: ${error.message}`);
    return result;
  }

  /** `what` names the message, for the failure. */
  parse<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.infer<Schema> {
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    const field = error.issues[0]?.path.join(".") || "its content";
    throw this.agent.fault(`sent a malformed ${what}: ${field} is missing or of the wrong type`);
  }

  async #read(listener: Listener): Promise<never> {
    for await (const message of this.agent.messages()) {
      const { id, method, params, ...reply } = this.parse(envelope, message, "message");
      if (method === undefined) {
        this.#waiting.get(id)?.(reply);
        this.#waiting.delete(id);
      } else if (id === undefined) listener.notified(method, params);
      else this.#answer(id, listener.asked(method, params)).catch(this.#break);
    }
    throw await this.agent.earlyEnd();
  }

  async #answer(id: string | number, answer: Promise<object> | undefined): Promise<void> {
    if (answer) this.agent.send({ id, result: await answer });
    else
      this.agent.send({ id, error: { code: METHOD_NOT_FOUND, message: "Paddock does not support this." } });
  }
}

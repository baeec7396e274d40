import type { IncomingMessage } from "node:http";
import { authenticate } from "../access/keys.ts";
import type { Caller } from "../access/roles.ts";
import type { Service } from "../app/service/service.ts";
import { Problem } from "../base/problem.ts";
import { Secret } from "../base/secret.ts";

/** Says who is asking, and whether their project has room for the request. */
export class Doorkeeper {
  readonly #subscribers = new Map<string, number>();

  constructor(private readonly service: Service) {}

  get subscribers(): number {
    return [...this.#subscribers.values()].reduce((sum, each) => sum + each, 0);
  }

  /** Once for each request. */
  async admit(request: IncomingMessage): Promise<Caller> {
    return this.identify(request);
  }

  async identify({ headers }: IncomingMessage): Promise<Caller> {
    const key = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    if (key) return authenticate(this.service.app.store, new Secret(key));
    throw new Problem(
      "unauthenticated",
      "The request has no key.",
      "Send it as `Authorization: Bearer KEY`.",
    );
  }

  /** Returns the function that gives the place back. */
  subscribe({ tenant }: Caller): () => void {
    const count = (change: number) =>
      this.#subscribers.set(tenant, (this.#subscribers.get(tenant) ?? 0) + change);
    const most = this.service.settings.max_subscribers;
    if ((this.#subscribers.get(tenant) ?? 0) >= most) {
      const message = `This project has ${most} requests that stream or wait.`;
      const remedy = "Close some. The operator can raise max_subscribers.";
      throw new Problem("too_many_subscribers", message, remedy, { retryAfterSeconds: 5 });
    }
    count(1);
    return () => count(-1);
  }
}
